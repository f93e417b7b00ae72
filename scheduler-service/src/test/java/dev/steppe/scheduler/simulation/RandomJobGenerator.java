package dev.steppe.scheduler.simulation;

import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.Multiregion;
import dev.steppe.model.job.Periodic;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.autoscaling.SimulatedAutoscaler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/** Makes up jobs that a cluster at {@code featureVersion} accepts, and changes to them. */
record RandomJobGenerator(SeededRandom dice, IntSupplier featureVersion) {
    static final int MOST_COUNT = 4;
    static final int MOST_CANARIES = 3;
    static final List<String> IDS = List.of("api", "shop", "shop", "etl", "logs", "sweep", "cron");

    private static final Duration GRACE = Duration.ofSeconds(50);

    /** Whether the job is always run with {@code -preserve-counts}. */
    static boolean preservesCounts(String id) {
        return id.equals("api");
    }

    /** A job that may be autoscaled, and may run in several of the regions. */
    Job invent(String id, List<String> regions) {
        Job job = invent(id);
        if (job.type() == JobType.SERVICE && dice.oneIn(4)) {
            job = new TestJobSpec(job)
                    .constrained("${meta.rack}", "distinct_property", "1")
                    .job();
        }
        if (job.type() == JobType.SERVICE && dice.oneIn(3)) {
            job = job.mapGroups(group ->
                    group.withCount(Math.max(1, group.count())).withScaling(SimulatedAutoscaler.policy(MOST_COUNT)));
        }
        return regions.size() == 1 || job.periodic() != null || dice.oneIn(8)
                ? job
                : job.withMultiregion(multiregion(regions));
    }

    Job invent(String id) {
        TestJobSpec first = group(id);
        List<TaskGroup> groups = new ArrayList<>(first.job().taskGroups());
        if (dice.oneIn(4)) {
            groups.add(group(id).job().taskGroups().getFirst().withName("side").withNetworks(List.of()));
        }
        Periodic everyMinute = new Periodic(true, "* * * * *", List.of(), "cron", true, "UTC");
        return first.job()
                .withTaskGroups(List.copyOf(groups))
                .withPriority(dice.of(List.of(20, 50, 80)))
                .withAllAtOnce(!first.job().type().runsOnEveryNode() && dice.oneIn(8))
                .withPeriodic(id.equals("cron") ? everyMinute : null);
    }

    /** A small change, as most real submissions are. */
    Job vary(Job current) {
        TestJobSpec spec = new TestJobSpec(current.spec());
        TestJobSpec changed = switch (dice.between(0, 5)) {
            case 0 -> spec.count(count(current.type()));
            case 1 -> spec.task(task -> task.withKillTimeout(Duration.ofSeconds(dice.between(1, 9))));
            case 2 -> spec.group(group -> group.withConstraints(List.of())).avoidingRack(dice.rack());
            case 3 -> spec.labelled("v" + dice.between(0, 99)).count(count(current.type()));
            default -> spec.labelled("v" + dice.between(0, 99)).behaving(behaviour());
        };
        return changed.group(group -> group.scaling() == null ? group : group.withCount(Math.max(1, group.count())))
                .job();
    }

    int count(JobType type) {
        return dice.oneIn(10) ? 0 : type.runsOnEveryNode() ? 1 : dice.between(1, MOST_COUNT);
    }

    private Multiregion multiregion(List<String> regions) {
        String onFailure = dice.of(List.of("", Multiregion.FAIL_ALL, Multiregion.FAIL_LOCAL));
        return new Multiregion(
                new Multiregion.Strategy(dice.of(List.of(0, 1, 1, 2)), onFailure),
                regions.stream()
                        .skip(dice.oneIn(8) ? 1 : 0)
                        .map(name -> new Multiregion.Region(name, 1, List.of(), "", Map.of()))
                        .toList());
    }

    private TestJobSpec group(String id) {
        JobType type = switch (id) {
            case "etl", "cron" -> JobType.BATCH;
            case "logs" -> JobType.SYSTEM;
            case "sweep" -> JobType.SYSBATCH;
            default -> JobType.SERVICE;
        };
        TestJobSpec spec =
                TestJobSpec.of(type, id, count(type)).behaving(behaviour()).memory(dice.of(List.of(256, 1_024, 3_000)));
        spec = dice.oneIn(4) ? spec.avoidingRack(dice.rack()) : spec;
        spec = dice.oneIn(6) ? spec.staticPort(8_000 + IDS.indexOf(id)) : spec;
        if (!type.runsOnEveryNode()) {
            spec = dice.oneIn(6) ? spec.distinctHosts() : spec;
            spec = dice.oneIn(5) ? spec : spec.rescheduling(dice.between(0, 2));
        }
        return updating(disconnecting(spec));
    }

    private TestJobSpec disconnecting(TestJobSpec spec) {
        if (featureVersion.getAsInt() >= 2 && dice.oneIn(4)) {
            boolean stops = !spec.job().type().runsOnEveryNode() && dice.oneIn(4);
            Disconnect block = new Disconnect(
                    stops ? null : GRACE,
                    stops ? GRACE : null,
                    dice.oneIn(2),
                    dice.of(List.of(Disconnect.Reconcile.values())));
            return spec.group(group -> group.withDisconnect(block));
        }
        if (dice.oneIn(3)) {
            return spec.group(group -> group.withMaxClientDisconnect(GRACE));
        }
        return dice.oneIn(5) ? spec.group(group -> group.withStopAfterClientDisconnect(GRACE)) : spec;
    }

    private TestJobSpec updating(TestJobSpec spec) {
        if (spec.job().type().runsToCompletion() || dice.oneIn(5)) {
            return spec;
        }
        TestJobSpec updating = spec.updating(
                dice.between(1, 2),
                dice.oneIn(2) ? dice.between(1, MOST_CANARIES) : 0,
                dice.oneIn(2),
                dice.oneIn(2),
                dice.oneIn(10) ? HealthCheck.MANUAL : HealthCheck.TASK_STATES);
        return spec.job().type() == JobType.SYSTEM && dice.oneIn(2)
                ? updating.staggered(Duration.ofSeconds(30))
                : updating;
    }

    private TestJobSpec.Behaviour behaviour() {
        return dice.oneIn(4)
                ? dice.of(List.of(TestJobSpec.Behaviour.CRASHES, TestJobSpec.Behaviour.SICK))
                : TestJobSpec.Behaviour.GOOD;
    }
}
