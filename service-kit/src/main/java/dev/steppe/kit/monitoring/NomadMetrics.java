package dev.steppe.kit.monitoring;

import io.micrometer.core.instrument.Tags;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/**
 * One reading of every {@link NomadMetricSource}. It bypasses Micrometer, whose Prometheus registry would drop the
 * {@code _total} from a gauge such as {@code nomad_client_host_memory_total}.
 */
final class NomadMetrics {
    static final int MOST_SERIES = 10_000;

    private static final Supplier<String> HOST = SingletonSupplier.of(NomadMetrics::hostName);

    private final Map<String, Map<Tags, Double>> seriesByName = new TreeMap<>();

    NomadMetrics(Stream<NomadMetricSource> sources) {
        sources.forEach(source -> source.readNomadMetrics((name, value, labels) -> MetricsRegistry.add(
                seriesByName.computeIfAbsent("nomad." + name, _ -> new LinkedHashMap<>()),
                Tags.of(labels),
                value,
                MOST_SERIES)));
    }

    void addTo(MetricsSummary summary) {
        seriesByName.forEach((name, series) -> series.forEach(
                (tags, value) -> summary.gauges().add(new MetricsSummary.GaugeValue(name, value, labels(tags)))));
    }

    void writePrometheus(Writer out) throws IOException {
        for (Map.Entry<String, Map<Tags, Double>> metric : seriesByName.entrySet()) {
            String name = metric.getKey().replace('.', '_');
            out.write("# TYPE " + name + " gauge\n");
            for (Map.Entry<Tags, Double> series : metric.getValue().entrySet()) {
                StringJoiner line = new StringJoiner(",", name + "{", "} " + series.getValue() + "\n");
                labels(series.getKey())
                        .forEach((label, text) -> line.add(label + "=\""
                                + text.replace("\\", "\\\\")
                                        .replace("\"", "\\\"")
                                        .replace("\n", "\\n") + "\""));
                out.write(line.toString());
            }
        }
    }

    private static Map<String, String> labels(Tags tags) {
        Map<String, String> labels = new TreeMap<>(Map.of("host", HOST.get()));
        tags.forEach(tag -> labels.put(tag.getKey(), tag.getValue()));
        return labels;
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException _) {
            return "unknown";
        }
    }
}
