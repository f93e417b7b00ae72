package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tasks that are placed together, {@code count} times. */
@Withers
public record TaskGroup(
        String name,
        @Default("1") int count,
        List<Task> tasks,
        List<Constraint> constraints,
        List<Affinity> affinities,
        List<Spread> spreads,
        List<Network> networks,
        List<Service> services,
        Map<String, Volume> volumes,
        @Default("{}") EphemeralDisk ephemeralDisk,
        @Default("{}") RestartPolicy restartPolicy,
        @Nullable ReschedulePolicy reschedulePolicy,
        @Nullable UpdateStrategy update,
        @Nullable MigrateStrategy migrate,
        @Nullable ScalingPolicy scaling,
        @Nullable Duration shutdownDelay,
        @Nullable Duration stopAfterClientDisconnect,
        @Nullable Duration maxClientDisconnect,
        @Default("{}") Consul consul,
        Map<String, String> meta)
        implements TaskGroupBuilder.With {

    public record Consul(String namespace) {}

    public Optional<Task> task(String taskName) {
        return tasks.stream().filter(task -> task.name().equals(taskName)).findFirst();
    }
}
