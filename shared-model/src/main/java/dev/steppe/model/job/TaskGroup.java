package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import dev.steppe.model.version.SinceFeatureVersion;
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
        Map<String, String> meta,
        @SinceFeatureVersion(2) @Nullable Disconnect disconnect,
        @SinceFeatureVersion(2) @Nullable Duration maxRunDuration,
        @SinceFeatureVersion(2) List<String> after)
        implements TaskGroupBuilder.With {

    public TaskGroup(
            String name,
            int count,
            List<Task> tasks,
            List<Constraint> constraints,
            List<Affinity> affinities,
            List<Spread> spreads,
            List<Network> networks,
            List<Service> services,
            Map<String, Volume> volumes,
            EphemeralDisk ephemeralDisk,
            RestartPolicy restartPolicy,
            @Nullable ReschedulePolicy reschedulePolicy,
            @Nullable UpdateStrategy update,
            @Nullable MigrateStrategy migrate,
            @Nullable ScalingPolicy scaling,
            @Nullable Duration shutdownDelay,
            @Nullable Duration stopAfterClientDisconnect,
            @Nullable Duration maxClientDisconnect,
            Consul consul,
            Map<String, String> meta) {
        this(
                name,
                count,
                tasks,
                constraints,
                affinities,
                spreads,
                networks,
                services,
                volumes,
                ephemeralDisk,
                restartPolicy,
                reschedulePolicy,
                update,
                migrate,
                scaling,
                shutdownDelay,
                stopAfterClientDisconnect,
                maxClientDisconnect,
                consul,
                meta,
                null,
                null,
                List.of());
    }

    public record Consul(
            String namespace,
            @SinceFeatureVersion(2) String cluster,
            @SinceFeatureVersion(2) String partition) {

        public Consul(String namespace) {
            this(namespace, "", "");
        }
    }

    public Optional<Task> task(String taskName) {
        return tasks.stream().filter(task -> task.name().equals(taskName)).findFirst();
    }

    /** How long an allocation on a silent node stays unknown before it is lost, however the job spells that. */
    public @Nullable Duration lostAfter() {
        return disconnect != null && disconnect.lostAfter() != null ? disconnect.lostAfter() : maxClientDisconnect;
    }

    /** How long an agent that reaches no scheduler keeps an allocation running, however the job spells that. */
    public @Nullable Duration stopOnClientAfter() {
        return disconnect != null && disconnect.stopOnClientAfter() != null
                ? disconnect.stopOnClientAfter()
                : stopAfterClientDisconnect;
    }

    /** False if an allocation on a silent node gets no replacement, and stays unknown however long the silence lasts. */
    public boolean replacesDisconnected() {
        return disconnect == null || disconnect.replace();
    }
}
