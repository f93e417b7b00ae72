package dev.steppe.scheduler.autoscaling.source;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.scaling.ScalingEvent;
import dev.steppe.scheduler.autoscaling.policy.TaskGroupSize;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.ScalingEventTable;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The group that a policy scales, as it stands in one state. */
public record ScalingTargetGroup(StateTableReadAccess state, StoredJob job, String name, int count) {

    /** Empty unless the policy is still as it was, and its job runs allocations. */
    public static Optional<ScalingTargetGroup> of(StateTableReadAccess state, ScalingPolicy policy) {
        String name = policy.target().getOrDefault("Group", "");
        return state.scalingPolicies()
                .rows()
                .find(policy.id())
                .filter(stored -> stored.modifyIndex() == policy.modifyIndex())
                .flatMap(_ -> state.jobs().stored(ScalingPolicyTable.jobOf(policy)))
                .filter(job -> !job.current().stop() && !job.launchesChildren())
                .flatMap(job -> state.jobs()
                        .current(job)
                        .group(name)
                        .map(group -> new ScalingTargetGroup(
                                state, job, name, DeploymentRules.countInForce(state, job, group))));
    }

    /** The allocations that carry load: they run, and no deployment or surge is still waiting for their health. */
    List<Allocation> ready() {
        return state.allocations().ofJob(job.key()).stream()
                .filter(it -> it.group().equals(name)
                        && job.owns(it)
                        && !state.allocations().isSurgeReplacement(it))
                .filter(it -> it.live() && it.status() == ClientStatus.RUNNING && !awaitsHealth(it))
                .toList();
    }

    public TaskGroupSize size() {
        return new TaskGroupSize(count, Math.min(count, ready().size()));
    }

    /** Whether the count and the release are those of {@code earlier}, so that its metrics still apply. */
    public boolean hasSameCountAndRelease(ScalingTargetGroup earlier) {
        return count == earlier.count
                && job.current().release() == earlier.job.current().release();
    }

    public boolean isRollingOut() {
        return ScaleJobCommand.isBlockedByDeployment(state, job);
    }

    /** Newest first. */
    public List<ScalingEvent> events() {
        return state.scalingEvents().ofGroup(job.key(), name).stream()
                .map(ScalingEventTable.ScalingEventRow::event)
                .toList();
    }

    /**
     * Whether the cooldown is running. Any scale starts it. It is read from the scaling events, so every leader agrees.
     */
    public boolean isInCooldown(Duration cooldown, Instant now) {
        return lastScaled().filter(time -> now.isBefore(time.plus(cooldown))).isPresent();
    }

    private Optional<Instant> lastScaled() {
        List<ScalingEvent> events = events();
        Optional<Instant> known = events.stream()
                .filter(it -> it.count() != null)
                .map(ScalingEvent::time)
                .findFirst();
        if (known.isPresent() || events.size() < ScaleJobCommand.EVENTS_KEPT) {
            return known;
        }
        // Events without a count may have displaced the last scale. That scale was no later than the oldest event, or
        // the job's newest version.
        return Stream.of(events.getLast().time(), job.current().submitTime()).min(Comparator.naturalOrder());
    }

    private boolean awaitsHealth(Allocation allocation) {
        return !allocation.deploymentId().isEmpty()
                && allocation.health().isEmpty()
                && state.deployments()
                        .find(allocation.deploymentId())
                        .filter(Deployment::active)
                        .isPresent();
    }
}
