package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One process or container. {@code vault} and {@code csiPluginConfig} are read only to be refused by name. */
@Withers
public record Task(
        String name,
        String driver,
        String user,
        Map<String, Object> config,
        Map<String, String> env,
        Map<String, String> meta,
        @Default("{}") Resources resources,
        @Default("{}") RestartPolicy restartPolicy,
        @Default("{}") LogConfig logConfig,
        @Nullable Lifecycle lifecycle,
        boolean leader,
        @Default("5s") Duration killTimeout,
        String killSignal,
        Duration shutdownDelay,
        List<Constraint> constraints,
        List<Affinity> affinities,
        List<Service> services,
        List<Artifact> artifacts,
        List<Template> templates,
        List<VolumeMount> volumeMounts,
        @Nullable DispatchPayload dispatchPayload,
        @Nullable Identity identity,
        List<ScalingPolicy> scalingPolicies,
        String kind,
        Map<String, Object> vault,
        Map<String, Object> csiPluginConfig)
        implements TaskBuilder.With {

    /** Where, under {@code local/}, a dispatched job's payload is written. */
    public record DispatchPayload(String file) {}

    public record Identity(boolean env, boolean file) {}
}
