package dev.steppe.scheduler.workload.job;

import static java.time.Duration.ZERO;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ReschedulePolicy;
import dev.steppe.model.job.UpdateStrategy;

/**
 * The blocks of zeros that Nomad shows where a job has none, and that its clients rely on: every job's {@code Update},
 * and a sysbatch group's {@code ReschedulePolicy}. They are added for the reader, and taken off when they come back.
 */
final class ImpliedBlocks {
    private static final UpdateStrategy NO_UPDATE =
            new UpdateStrategy(0, HealthCheck.CHECKS, ZERO, ZERO, ZERO, ZERO, 0, false, false);
    private static final ReschedulePolicy NO_RESCHEDULE =
            new ReschedulePolicy(0, ZERO, ZERO, ReschedulePolicy.DelayFunction.CONSTANT, ZERO, false);

    private ImpliedBlocks() {}

    static Job add(Job job) {
        Job shown = job.update() == null ? job.withUpdate(NO_UPDATE) : job;
        return job.type() != JobType.SYSBATCH
                ? shown
                : shown.mapGroups(group ->
                        group.withReschedulePolicy(requireNonNullElse(group.reschedulePolicy(), NO_RESCHEDULE)));
    }

    /** Takes off those that {@code existing} lacks, so that a job which is sent back as it was read is unchanged. */
    static Job remove(Job submitted, Job existing) {
        Job job = existing.update() == null && NO_UPDATE.equals(submitted.update())
                ? submitted.withUpdate(null)
                : submitted;
        return job.mapGroups(group -> NO_RESCHEDULE.equals(group.reschedulePolicy())
                        && existing.group(group.name())
                                .filter(it -> it.reschedulePolicy() == null)
                                .isPresent()
                ? group.withReschedulePolicy(null)
                : group);
    }
}
