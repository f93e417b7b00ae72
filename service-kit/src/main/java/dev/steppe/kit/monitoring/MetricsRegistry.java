package dev.steppe.kit.monitoring;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A service's meters, rendered as Prometheus text or as Nomad's JSON. */
public final class MetricsRegistry implements AutoCloseable {
    static final int MOST_SERIES_PER_READING = 1_000;
    private static final double[] BUCKET_NANOS = {1e6, 5e6, 25e6, 1e8, 25e7, 1e9, 5e9, 3e10};

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Supplier<Stream<GaugeSource>> gaugeSources;
    private final Map<String, MultiGauge> gauges = new HashMap<>();
    private @Nullable JvmGcMetrics gcMetrics;

    MetricsRegistry(Supplier<Stream<GaugeSource>> gaugeSources) {
        this.gaugeSources = gaugeSources;
        registry.config().meterFilter(new MeterFilter() {
            @Override
            public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig config) {
                return id.getType() == Meter.Type.TIMER && id.getName().startsWith("steppe.")
                        ? DistributionStatisticConfig.builder()
                                .serviceLevelObjectives(BUCKET_NANOS)
                                .build()
                                .merge(config)
                        : config;
            }
        });
    }

    MeterRegistry registry() {
        return registry;
    }

    void writePrometheus(HttpServletResponse response) throws IOException {
        response.setContentType("text/plain; version=0.0.4; charset=utf-8");
        response.getOutputStream().write(scrape().getBytes(StandardCharsets.UTF_8));
    }

    synchronized MetricsSummary summary() {
        refresh();
        return MetricsSummary.of(registry.getMeters(), Instant.now());
    }

    @Override
    public synchronized void close() {
        if (gcMetrics != null) {
            gcMetrics.close();
        }
    }

    private synchronized String scrape() {
        refresh();
        return registry.scrape();
    }

    private void refresh() {
        if (gcMetrics == null) {
            // JVM metrics are bound at the first scrape, because their management beans would slow start-up.
            gcMetrics = new JvmGcMetrics();
            Stream.of(
                            gcMetrics,
                            new JvmMemoryMetrics(),
                            new JvmThreadMetrics(),
                            new ProcessorMetrics(),
                            new FileDescriptorMetrics(),
                            new UptimeMetrics())
                    .forEach(binder -> binder.bindTo(registry));
        }
        Map<String, Map<Tags, Double>> read = new HashMap<>();
        gauges.keySet().forEach(name -> read.put(name, new HashMap<>()));
        gaugeSources
                .get()
                .forEach(source -> source.read((name, value, labels) -> add(
                        read.computeIfAbsent(name, _ -> new HashMap<>()),
                        Tags.of(labels),
                        value,
                        MOST_SERIES_PER_READING)));
        read.forEach(this::publish);
    }

    /** Beyond the limit, series add up under the value "other", so that totals stay true. */
    static void add(Map<Tags, Double> series, Tags labels, double value, int limit) {
        Tags key = series.size() < limit || series.containsKey(labels)
                ? labels
                : Tags.of(labels.stream()
                        .map(tag -> Tag.of(tag.getKey(), "other"))
                        .toList());
        series.merge(key, value, Double::sum);
    }

    private void publish(String name, Map<Tags, Double> series) {
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        series.forEach((labels, value) -> rows.add(MultiGauge.Row.of(labels, value)));
        gauges.computeIfAbsent(name, _ -> MultiGauge.builder(name).register(registry))
                .register(rows, true);
    }
}
