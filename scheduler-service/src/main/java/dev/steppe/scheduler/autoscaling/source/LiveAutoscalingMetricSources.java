package dev.steppe.scheduler.autoscaling.source;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.autoscaling.policy.AutoscalerSettings;
import dev.steppe.scheduler.autoscaling.policy.AutoscalingMetricReading;
import dev.steppe.scheduler.autoscaling.policy.ScalingMetric;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads metrics from the agents, Prometheus and the clock. */
@Component
final class LiveAutoscalingMetricSources implements AutoscalingMetricSources, AutoCloseable {
    private final AgentUsageClient agents;
    private final @Nullable PrometheusClient prometheus;

    LiveAutoscalingMetricSources(
            AutoscalerSettings settings, PresentUsage usage, SecretSettings secrets, ServiceTlsContext tls) {
        this.prometheus = settings.hasPrometheus() ? new PrometheusClient(settings) : null;
        this.agents = new AgentUsageClient(usage, secrets.requireClusterSecret(), tls.towards(ServiceRole.AGENT));
    }

    /** Usage is gathered once, however many checks need it, and checks with the same query share its answer. */
    @Override
    public List<AutoscalingMetricReading> read(List<ScalingMetric> metrics, ScalingTargetGroup group, Instant now)
            throws InterruptedException {
        GroupUsageSamples samples = metrics.stream().anyMatch(ScalingMetric.Usage.class::isInstance)
                ? agents.fetchUsage(group, now)
                : GroupUsageSamples.NONE;
        Map<ScalingMetric, CompletableFuture<AutoscalingMetricReading>> pending = metrics.stream()
                .distinct()
                .collect(Collectors.toMap(
                        metric -> metric,
                        metric -> CompletableFuture.supplyAsync(
                                () -> read(metric, samples, now), Thread::startVirtualThread)));
        return metrics.stream()
                .map(metric -> requireNonNull(pending.get(metric)).join())
                .toList();
    }

    @Override
    public void close() {
        agents.close();
        if (prometheus != null) {
            prometheus.close();
        }
    }

    private AutoscalingMetricReading read(ScalingMetric metric, GroupUsageSamples samples, Instant now) {
        return switch (metric) {
            case ScalingMetric.None _ -> AutoscalingMetricReading.of(0);
            case ScalingMetric.Usage usage -> samples.read(usage);
            case ScalingMetric.PromQl query -> requireNonNull(prometheus).read(query, now);
            case ScalingMetric.ScheduleWindow window -> window.read(now);
        };
    }
}
