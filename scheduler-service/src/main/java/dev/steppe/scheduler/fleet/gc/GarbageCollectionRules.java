package dev.steppe.scheduler.fleet.gc;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Decides which rows may be deleted. A row that a later evaluation still needs is never garbage. */
record GarbageCollectionRules(StateTableReadAccess state, RetentionSettings retention, Instant now) {

    /**
     * A dead job that was stopped or was meant to finish. A service that is merely scaled to zero stays. So does a
     * finished job that another depends on, and a parent whose cap still applies to children that wait.
     */
    boolean isGarbage(StoredJob job) {
        boolean finished = job.current().stop() || (job.type().runsToCompletion() && !job.launchesChildren());
        return finished
                && job.status() == JobStatus.DEAD
                && !ImportReceipt.awaitsCutOver(state, job)
                && (job.current().stop() || !state.jobs().isDependency(job.key()))
                && state.jobs().queueLength(job.key()) == 0
                && OpenCutOver.of(state, job.key()).isEmpty()
                && isOlder(job.current().submitTime(), retention.jobs())
                && state.evaluations().ofJob(job.key()).stream()
                        .allMatch(it -> it.ended() && isOlder(it.modifyTime(), retention.jobs()))
                && state.allocations().ofJob(job.key()).stream()
                        .allMatch(it -> isOver(it) && isOlder(it.modifyTime(), retention.jobs()));
    }

    boolean isGarbage(Allocation allocation) {
        if (!isOver(allocation) || !isOlder(allocation.modifyTime(), retention.evaluations())) {
            return false;
        }
        Instant graceEnds = allocation.lineage().graceEnds();
        if (graceEnds != null && now.isBefore(graceEnds)) {
            // The allocation may still be running, and its replacement may be waiting for the grace period to end.
            return false;
        }
        StoredJob job = state.jobs().stored(allocation.job()).orElse(null);
        if (job == null || !job.owns(allocation) || job.current().stop()) {
            return true;
        }
        if (state.deployments()
                .find(allocation.deploymentId())
                .filter(Deployment::active)
                .isPresent()) {
            return false;
        }
        // Nothing links a stray to the allocations before it. Without it, a rollout would take one of those for the
        // slot's last.
        if (allocation.stray()
                && state.deployments()
                        .latestOf(job.key())
                        .filter(Deployment::active)
                        .isPresent()) {
            return false;
        }
        // An ended batch allocation is the only record that the work must not run again. The same holds for a failed
        // service allocation that has used up its reschedule attempts.
        return job.type().runsToCompletion()
                ? allocation.release() != job.current().release()
                : allocation.desired() != DesiredStatus.RUN;
    }

    /**
     * The garbage among one job's evaluations. An evaluation stays while an allocation or an open evaluation refers to
     * it.
     */
    Stream<Evaluation> evaluationsOf(JobKey job) {
        Set<String> named = new HashSet<>();
        state.allocations().ofJob(job).forEach(it -> named.add(it.evalId()));
        state.evaluations().openOf(job).forEach(it -> named.add(it.previousEval()));
        return state.evaluations().ofJob(job).stream()
                .filter(it ->
                        it.ended() && !named.contains(it.id()) && isOlder(it.modifyTime(), retention.evaluations()));
    }

    /**
     * A job's latest deployment stays as long as the job, since a failed deployment holds back its version. So does the
     * deployment whose progress other regions ask for.
     */
    boolean isGarbage(Deployment deployment) {
        JobKey job = deployment.jobKey();
        return !deployment.active()
                && (state.jobs().stored(job).isEmpty()
                        || AcceptedRegionRollout.of(state, job)
                                .filter(it -> it.deploymentId().equals(deployment.id()))
                                .isEmpty())
                && (state.jobs().stored(job).isEmpty()
                        || state.deployments()
                                .latestOf(job)
                                .filter(deployment::equals)
                                .isEmpty())
                && state.allocations().ofJob(job).stream()
                        .noneMatch(it -> it.deploymentId().equals(deployment.id()))
                && !isVerdictOnWhatStillRuns(deployment);
    }

    /** Without it, the release that it failed could be chosen as the one to fall back on. */
    private boolean isVerdictOnWhatStillRuns(Deployment deployment) {
        return deployment.status() == Deployment.Status.FAILED
                && state.jobs().stored(deployment.jobKey()).stream()
                        .filter(job -> job.createIndex() == deployment.jobCreateIndex())
                        .flatMap(job -> job.version(deployment.jobVersion()).stream())
                        .anyMatch(version -> state.allocations().ofJob(deployment.jobKey()).stream()
                                .anyMatch(
                                        it -> it.release() == version.release() && it.desired() == DesiredStatus.RUN));
    }

    boolean isGarbage(Node node) {
        return node.status() == NodeStatus.DOWN
                && isOlder(node.statusChangedAt(), retention.nodes())
                && state.allocations().onNode(node.id()).stream()
                        .allMatch(it -> it.status().ended());
    }

    /** Whether the allocation has ended, or was stopped on a node that will never report its end. */
    private boolean isOver(Allocation allocation) {
        return allocation.status().ended()
                || (!allocation.live()
                        && state.nodeCredentials()
                                .find(allocation.nodeId())
                                .map(NodeCredentialTable.NodeCredentialRow::passive)
                                .orElse(true));
    }

    private boolean isOlder(Instant time, Duration age) {
        return age.isZero() || !time.plus(age).isAfter(now);
    }
}
