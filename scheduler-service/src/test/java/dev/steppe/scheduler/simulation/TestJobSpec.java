package dev.steppe.scheduler.simulation;

import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.ReschedulePolicy;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A job with one group, "web", for model agents to run. Each method returns a changed copy. */
public record TestJobSpec(Job job) {
    public static final Duration MIN_HEALTHY_TIME = Duration.ofSeconds(4);
    public static final Duration HEALTHY_DEADLINE = Duration.ofSeconds(20);
    public static final Duration PROGRESS_DEADLINE = Duration.ofSeconds(60);
    public static final Duration STAGGER = Duration.ofSeconds(10);
    public static final Duration RESCHEDULE_DELAY = Duration.ofSeconds(6);
    public static final Duration BATCH_RUN_TIME = Duration.ofSeconds(20);

    private static final Map<JobType, Job> PLAIN = Stream.of(JobType.values())
            .collect(Collectors.toMap(
                    type -> type, type -> SampleData.job("job", 1, "'Type': '" + Json.name(type) + "',", "")));

    /** What a model agent makes of the task. */
    public enum Behaviour {
        GOOD,
        CRASHES,
        /** It runs, but never becomes healthy. */
        SICK,
        /** Good, and as batch work it never finishes. */
        ENDLESS
    }

    /** Without deployments, and with failures that are final. */
    public static TestJobSpec of(JobType type, String id, int count) {
        MigrateStrategy migrate = new MigrateStrategy(1, HealthCheck.TASK_STATES, MIN_HEALTHY_TIME, HEALTHY_DEADLINE);
        return new TestJobSpec(Objects.requireNonNull(PLAIN.get(type))
                        .withId(id)
                        .withName(id)
                        .withDatacenters(List.of("dc1")))
                .group(group -> group.withCount(count)
                        .withUpdate(null)
                        .withReschedulePolicy(null)
                        .withMigrate(type == JobType.SERVICE ? migrate : null));
    }

    public static TestJobSpec service(String id, int count) {
        return of(JobType.SERVICE, id, count);
    }

    public static TestJobSpec batch(String id, int count) {
        return of(JobType.BATCH, id, count);
    }

    public static TestJobSpec system(String id) {
        return of(JobType.SYSTEM, id, 1);
    }

    static Behaviour behaviourOf(TaskGroup group) {
        return Behaviour.valueOf(group.tasks().getFirst().env().getOrDefault("BEHAVIOUR", "GOOD"));
    }

    public static String labelOf(TaskGroup group) {
        return group.tasks().getFirst().env().getOrDefault("LABEL", "");
    }

    /** A change that needs a restart. */
    public TestJobSpec labelled(String label) {
        return env("LABEL", label);
    }

    public TestJobSpec behaving(Behaviour behaviour) {
        return env("BEHAVIOUR", behaviour.name());
    }

    public TestJobSpec count(int count) {
        return group(group -> group.withCount(count));
    }

    public TestJobSpec rolling(int maxParallel) {
        return updating(maxParallel, 0, false, false, HealthCheck.TASK_STATES);
    }

    public TestJobSpec canaries(int canaries) {
        return updating(1, canaries, false, false, HealthCheck.TASK_STATES);
    }

    public TestJobSpec updating(
            int maxParallel, int canaries, boolean autoPromote, boolean autoRevert, HealthCheck check) {
        return group(group -> group.withUpdate(new UpdateStrategy(
                maxParallel,
                check,
                MIN_HEALTHY_TIME,
                HEALTHY_DEADLINE,
                PROGRESS_DEADLINE,
                STAGGER,
                canaries,
                autoPromote,
                autoRevert)));
    }

    public TestJobSpec staggered(Duration stagger) {
        return group(
                group -> group.withUpdate(Objects.requireNonNull(group.update()).withStagger(stagger)));
    }

    /** A constant delay; with 0 attempts, without limit. */
    public TestJobSpec rescheduling(int attempts) {
        return rescheduling(new ReschedulePolicy(
                attempts,
                Duration.ofDays(1),
                RESCHEDULE_DELAY,
                ReschedulePolicy.DelayFunction.CONSTANT,
                Duration.ZERO,
                attempts == 0));
    }

    public TestJobSpec rescheduling(ReschedulePolicy policy) {
        return group(group -> group.withReschedulePolicy(policy));
    }

    public TestJobSpec migrating(int maxParallel, boolean surge) {
        return group(group -> group.withMigrate(
                new MigrateStrategy(maxParallel, HealthCheck.TASK_STATES, MIN_HEALTHY_TIME, HEALTHY_DEADLINE, surge)));
    }

    public TestJobSpec spreadOverRacks() {
        return group(group -> group.withSpreads(List.of(new Spread("${meta.rack}", 50, List.of()))));
    }

    public TestJobSpec memory(int megabytes) {
        return task(task -> task.withResources(task.resources().withMemoryMb(megabytes)));
    }

    public TestJobSpec gpus(int count) {
        List<DeviceRequest> requests = List.of(new DeviceRequest("nvidia/gpu", count, List.of(), List.of()));
        return task(task -> task.withResources(task.resources().withDeviceRequests(requests)));
    }

    public TestJobSpec staticPort(int port) {
        Network network =
                new Network("", "", "", "", "", 0, null, List.of(new Network.Port("http", port, 0, "")), List.of());
        return group(group -> group.withNetworks(List.of(network)));
    }

    public TestJobSpec constrained(String left, String operator, String right) {
        return group(group -> group.withConstraints(
                Stream.concat(group.constraints().stream(), Stream.of(new Constraint(left, operator, right)))
                        .toList()));
    }

    public TestJobSpec avoidingRack(String rack) {
        return constrained("${meta.rack}", "!=", rack);
    }

    public TestJobSpec distinctHosts() {
        return constrained("", "distinct_hosts", "true");
    }

    public TestJobSpec group(UnaryOperator<TaskGroup> change) {
        return new TestJobSpec(job.mapGroups(change));
    }

    public TestJobSpec job(UnaryOperator<Job> change) {
        return new TestJobSpec(change.apply(job));
    }

    public TestJobSpec task(UnaryOperator<Task> change) {
        return group(group -> group.withTasks(group.tasks().stream().map(change).toList()));
    }

    private TestJobSpec env(String name, String value) {
        return task(task -> {
            Map<String, String> env = new TreeMap<>(task.env());
            env.put(name, value);
            return task.withEnv(env);
        });
    }
}
