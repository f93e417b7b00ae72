package dev.steppe.model.job.internal;

import dev.steppe.model.Durations;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.ReschedulePolicy;
import dev.steppe.model.job.RestartPolicy;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.SurgeRules;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The rules for a group and its policies. */
final class TaskGroupValidator {
    private static final Duration MIN_RESCHEDULE_DELAY = Duration.ofSeconds(5);

    private TaskGroupValidator() {}

    static void check(Job job, TaskGroup group, Problems here) {
        here.requireRange("Count", group.count(), 0, job.type().runsOnEveryNode() ? 1 : Limits.ALLOCATIONS_PER_JOB);
        here.at("EphemeralDisk").requireRange("SizeMB", group.ephemeralDisk().sizeMb(), 10, Integer.MAX_VALUE);
        ConstraintAffinitySpreadValidator.check(
                job.type(), group.constraints(), group.affinities(), group.spreads(), here);
        NetworkValidator.check(group, here);
        checkRestart(group.restartPolicy(), here.at("RestartPolicy"), Problems::error);
        TaskValidator.checkReferences(group.meta(), Map.of(), here.at("Meta"));
        checkReschedule(job.type(), group.reschedulePolicy(), here.at("ReschedulePolicy"));
        checkUpdate(job.type(), group.update(), here.at("Update"));
        checkMigrate(job.type(), group, here.at("Migrate"));
        checkScaling(job.type(), group, here);
        checkDisconnects(job.type(), group, here);
        checkMaxRunDuration(job.type(), group.maxRunDuration(), here);
        VolumeValidator.check(job, group, here);
        SecretsValidator.checkConsul(group.consul(), here.at("Consul"));
        ServiceValidator.check(job, group, null, group.services(), here);
        ConnectValidator.check(group, here);
        checkTasks(job, group, here);
    }

    private static void checkTasks(Job job, TaskGroup group, Problems here) {
        List<Task> tasks = group.tasks();
        if (tasks.isEmpty() || tasks.size() > Limits.TASKS_PER_GROUP) {
            here.at("Tasks")
                    .error("a group needs between 1 and " + Limits.TASKS_PER_GROUP + " tasks, but has " + tasks.size());
            return;
        }
        here.require(tasks.stream().filter(Task::leader).count() <= 1, "Tasks", "only one task can be the leader");
        here.require(
                tasks.stream().anyMatch(task -> task.lifecycle() == null),
                "Tasks",
                "needs a main task: one without a lifecycle block");
        Set<String> names = new HashSet<>();
        here.each("Tasks", tasks, (task, at) -> {
            JobValidator.checkUniqueName(task.name(), "task", names, at.at("Name"));
            TaskValidator.check(job, group, task, at);
        });
    }

    /** {@code doubt} reports what can be followed, but is unlikely to be meant. */
    static void checkRestart(RestartPolicy policy, Problems here, BiConsumer<Problems, String> doubt) {
        here.requireRange("Attempts", policy.attempts(), 0, Integer.MAX_VALUE);
        here.requireNotNegative("Delay", policy.delay());
        here.requireNotNegative("Interval", policy.interval());
        if (!policy.interval().isNegative() && policy.interval().toSeconds() < 5) {
            doubt.accept(here.at("Interval"), "must be at least 5s, or the attempts may never run out");
        }
        if (policy.mode() == RestartPolicy.Mode.DELAY && policy.attempts() == 0) {
            doubt.accept(here, "mode \"delay\" with 0 attempts is ambiguous; use mode \"fail\" to never restart");
        }
        if (policy.interval().toSeconds() >= 5
                && policy.delay().isPositive()
                && policy.interval().toNanos() / policy.delay().toNanos() < policy.attempts()) {
            doubt.accept(
                    here,
                    "%d attempts, %s apart, do not fit in an interval of %s; lengthen the interval"
                            .formatted(
                                    policy.attempts(),
                                    Durations.format(policy.delay()),
                                    Durations.format(policy.interval())));
        }
    }

    private static void checkReschedule(JobType type, @Nullable ReschedulePolicy policy, Problems here) {
        if (policy == null) {
            return;
        }
        here.requireRange("Attempts", policy.attempts(), 0, Integer.MAX_VALUE);
        if (!policy.enabled()) {
            return;
        }
        if (type.runsOnEveryNode()) {
            here.error("a " + Json.name(type) + " job is never rescheduled; remove the reschedule block");
            return;
        }
        if (policy.unlimited() && policy.attempts() > 0) {
            here.error("has both attempts and unlimited = true; set unlimited = false, or drop attempts");
        }
        here.require(policy.delay().compareTo(MIN_RESCHEDULE_DELAY) >= 0, "Delay", "must be at least 5s");
        here.require(policy.unlimited() || policy.interval().toSeconds() >= 15, "Interval", "must be at least 15s");
        boolean grows = policy.delayFunction() != ReschedulePolicy.DelayFunction.CONSTANT;
        here.require(
                !grows || policy.maxDelay().compareTo(policy.delay()) >= 0,
                "MaxDelay",
                "cannot be less than the delay");
    }

    private static void checkUpdate(JobType type, @Nullable UpdateStrategy update, Problems here) {
        if (update == null) {
            return;
        }
        here.requireRange("MaxParallel", update.maxParallel(), 0, Integer.MAX_VALUE);
        if (update.maxParallel() <= 0) {
            return;
        }
        if (type.runsToCompletion()) {
            here.error("a " + Json.name(type) + " job does not allow an update block");
            return;
        }
        here.requireRange("Canary", update.canary(), 0, Limits.ALLOCATIONS_PER_JOB);
        here.require(update.canary() != 0 || !update.autoPromote(), "AutoPromote", "needs a canary count above 0");
        here.require(update.stagger().isPositive(), "Stagger", "must be above 0");
        checkHealthTimes(update.minHealthyTime(), update.healthyDeadline(), here);
        here.require(
                update.progressDeadline().isZero() || update.progressDeadline().compareTo(update.healthyDeadline()) > 0,
                "ProgressDeadline",
                "must be longer than the healthy deadline, or 0");
        here.ignoredIf(
                type == JobType.SERVICE && update.setsStagger(),
                "Stagger",
                "a service job's update is paced by health; use min_healthy_time");
    }

    private static void checkMigrate(JobType type, TaskGroup group, Problems here) {
        MigrateStrategy migrate = group.migrate();
        if (migrate == null) {
            return;
        }
        if (type != JobType.SERVICE) {
            here.error("a " + Json.name(type) + " job does not allow a migrate block");
            return;
        }
        here.requireRange("MaxParallel", migrate.maxParallel(), 0, Integer.MAX_VALUE);
        here.require(migrate.healthCheck() != HealthCheck.MANUAL, "HealthCheck", "must be checks or task_states");
        if (migrate.healthyDeadline().isPositive() && migrate.healthyDeadline().equals(migrate.minHealthyTime())) {
            here.at("HealthyDeadline")
                    .warn(
                            "leaves no time beyond min_healthy_time, so a drain goes on whether or not a replacement is healthy");
        } else {
            checkHealthTimes(migrate.minHealthyTime(), migrate.healthyDeadline(), here);
        }
        if (migrate.surge()) {
            SurgeRules.obstacle(group)
                    .ifPresent(why -> here.at("Surge")
                            .error("this group cannot surge, since " + why
                                    + "; set surge = false in its migrate block"));
        }
    }

    private static void checkHealthTimes(Duration minHealthyTime, Duration deadline, Problems here) {
        here.requireNotNegative("MinHealthyTime", minHealthyTime);
        here.require(
                deadline.compareTo(minHealthyTime) > 0,
                "HealthyDeadline",
                "must be longer than the minimum healthy time");
    }

    private static void checkScaling(JobType type, TaskGroup group, Problems here) {
        ScalingPolicy policy = group.scaling();
        if (policy == null) {
            return;
        }
        Problems scaling = here.at("Scaling");
        Long max = policy.max();
        scaling.require(policy.type().equals(ScalingPolicy.HORIZONTAL), "Type", "a group's policy must be horizontal");
        if (type.runsOnEveryNode()) {
            scaling.error("a " + Json.name(type) + " job runs once on every node and cannot have a scaling policy");
        } else if (max == null) {
            scaling.at("Max").error("is missing; a scaling policy needs a maximum count");
        } else if (policy.min() < 0) {
            scaling.require(group.count() == policy.min(), "Min", "the minimum count cannot be negative");
        } else if (max < policy.min()) {
            scaling.at("Max")
                    .error("the maximum count %d is less than the minimum count %d".formatted(max, policy.min()));
        } else if (group.count() >= 0 && group.count() < policy.min()) {
            here.at("Count")
                    .error("%d is less than the scaling policy's minimum count %d"
                            .formatted(group.count(), policy.min()));
        } else if (group.count() > max) {
            here.at("Count")
                    .error("%d is greater than the scaling policy's maximum count %d".formatted(group.count(), max));
        }
    }

    private static void checkMaxRunDuration(JobType type, @Nullable Duration limit, Problems here) {
        if (limit != null) {
            here.require(type.runsToCompletion(), "MaxRunDuration", "is only for batch and sysbatch jobs");
            here.require(limit.isPositive(), "MaxRunDuration", "must be above 0; leave it out for no limit");
        }
    }

    private static void checkDisconnects(JobType type, TaskGroup group, Problems here) {
        here.requireNotNegative("ShutdownDelay", group.shutdownDelay());
        here.requireNotNegative("MaxClientDisconnect", group.maxClientDisconnect());
        here.requireNotNegative("StopAfterClientDisconnect", group.stopAfterClientDisconnect());
        if (group.stopAfterClientDisconnect() != null) {
            here.require(
                    group.maxClientDisconnect() == null,
                    "MaxClientDisconnect",
                    "cannot be set together with stop_after_client_disconnect");
            here.require(!type.runsOnEveryNode(), "StopAfterClientDisconnect", "is only for service and batch jobs");
        }
        Disconnect disconnect = group.disconnect();
        if (disconnect != null) {
            here.require(
                    group.maxClientDisconnect() == null && group.stopAfterClientDisconnect() == null,
                    "Disconnect",
                    "takes the place of max_client_disconnect and stop_after_client_disconnect; keep one form");
            checkDisconnect(type, disconnect, here.at("Disconnect"));
        }
    }

    private static void checkDisconnect(JobType type, Disconnect disconnect, Problems here) {
        here.requireNotNegative("LostAfter", disconnect.lostAfter());
        here.requireNotNegative("StopOnClientAfter", disconnect.stopOnClientAfter());
        if (!disconnect.replace() && disconnect.lostAfter() != null) {
            here.at("LostAfter")
                    .warn(
                            "has no effect with replace = false: the allocation stays unknown until its node returns or you stop it");
        }
        if (disconnect.reconcile() != Disconnect.Reconcile.BEST_SCORE
                && disconnect.replace()
                && disconnect.lostAfter() == null) {
            here.at("Reconcile").warn("has no effect without lost_after: the original is lost at once");
        }
        if (disconnect.stopOnClientAfter() != null) {
            here.require(
                    disconnect.lostAfter() == null, "LostAfter", "cannot be set together with stop_on_client_after");
            here.require(!type.runsOnEveryNode(), "StopOnClientAfter", "is only for service and batch jobs");
        }
    }
}
