package dev.steppe.scheduler.insight.explain;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.fleet.volume.claim.ClaimObstacles;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.RescheduleCalculator;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.workload.waiting.ChildJobQueue;
import dev.steppe.scheduler.workload.waiting.DependencyCheck;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds what delays a job's work, other than a lack of room. */
record JobDelayReasonFinder(ClusterState state, StoredJob job, NodeNameRedactor names) {
    private static final int MAX_HANDOVERS = 5;

    List<String> ofJob() {
        List<String> notes = new ArrayList<>();
        if (job.current().stop()) {
            notes.add("The job is stopped");
        } else if (job.launchesChildren()) {
            notes.add("The job runs nothing itself; ask about one of the jobs that it launches");
        }
        notes.addAll(waits());
        PostRestoreRecovery.describe(state, names.readable())
                .ifPresent(why -> notes.add("Placement is on hold: " + why));
        if (state.evaluations().openOf(job.key()).stream()
                .anyMatch(it -> it.status() == Evaluation.Status.PENDING && it.waitUntil() == null)) {
            notes.add(
                    state.schedulerConfig().current().pauseEvalBroker()
                            ? "An evaluation is pending, and an operator has paused the evaluation broker"
                            : "An evaluation is pending");
        }
        int moves = RebalanceMove.openOf(state, job.key()).size();
        if (moves > 0) {
            notes.add("A rebalance has yet to move %d of its allocations; see `steppe rebalance -monitor`"
                    .formatted(moves));
        }
        state.deployments()
                .latestOf(job.key())
                .filter(it -> DeploymentRules.isCurrent(it, job) && it.status() != Deployment.Status.SUCCESSFUL)
                .ifPresent(
                        it -> notes.add("Deployment %s: %s".formatted(Ids.shorten(it.id()), it.statusDescription())));
        return notes;
    }

    /** What waits for a dependency, for a turn under a cap, or for an earlier group. */
    private List<String> waits() {
        List<String> notes = new ArrayList<>();
        Job spec = state.jobs().governingSpecOf(job);
        JobKey parent = job.parent();
        JobWait.of(state, job)
                .ifPresent(it ->
                        notes.add("Version %d is %s".formatted(job.latest().number(), it.reason())));
        if (job.launchesChildren() && (spec.maxConcurrent() > 0 || state.jobs().queueLength(job.key()) > 0)) {
            notes.add(new ChildJobQueue(state, job.key()).describe(spec));
        } else if (parent != null && job.waiting()) {
            long ahead = state.jobs()
                    .queueOf(parent)
                    .takeWhile(it -> !it.key().equals(job.key()))
                    .count();
            notes.add("It is number %d in the queue. %s"
                    .formatted(ahead + 1, new ChildJobQueue(state, parent).describe(spec)));
        }
        if (job.launchesChildren()) {
            DependencyCheck.unmet(state, spec).ifPresent(it -> notes.add("Its launches are " + it.reason()));
        } else if (!job.current().stop() && BatchProgress.isOrdered(state.jobs().specOf(job))) {
            new BatchProgress(state, job).describeWaits().values().forEach(it -> notes.add("The " + it));
        }
        return notes;
    }

    List<String> ofGroup(List<Allocation> members) {
        List<Optional<Instant>> due = members.stream()
                .filter(it -> !job.current().stop() && AllocationStatusPredicates.failed(it, job.type()))
                .map(it -> new RescheduleCalculator(state, it).due())
                .toList();
        List<Instant> times = due.stream().flatMap(Optional::stream).sorted().toList();
        List<String> notes = new ArrayList<>();
        if (!times.isEmpty()) {
            notes.add("%d failed, to be replaced from %s on"
                    .formatted(times.size(), times.getFirst().truncatedTo(ChronoUnit.SECONDS)));
        }
        if (times.size() < due.size()) {
            notes.add("%d failed with no reschedule attempt left; a new version of the job tries again"
                    .formatted(due.size() - times.size()));
        }
        members.stream()
                .filter(it -> it.status() == ClientStatus.UNKNOWN
                        && !state.releases().groupOf(it).replacesDisconnected())
                .limit(MAX_HANDOVERS)
                .map(it ->
                        "%s is not replaced, since its group has replace = false; if its node is gone for good, run: steppe alloc stop %s"
                                .formatted(it.name(), Ids.shorten(it.id())))
                .forEach(notes::add);
        members.stream()
                .filter(Allocation::surging)
                .limit(MAX_HANDOVERS)
                .map(it -> "%s (%s) is leaving its node with a surge, and %s"
                        .formatted(
                                it.name(),
                                Ids.shorten(it.id()),
                                requireNonNull(it.transition().surge()).description()))
                .forEach(notes::add);
        members.stream()
                .filter(Allocation::waiting)
                .limit(MAX_HANDOVERS)
                .map(JobDelayReasonFinder::handover)
                .forEach(notes::add);
        members.stream()
                .filter(it -> it.live() && !it.waiting())
                .flatMap(it -> ClaimObstacles.ofAllocation(state, it.id())
                        .map(why -> "%s (%s) waits for %s".formatted(it.name(), Ids.shorten(it.id()), why))
                        .stream())
                .limit(MAX_HANDOVERS)
                .forEach(notes::add);
        return notes;
    }

    private static String handover(Allocation next) {
        return "%s (%s) starts once %s, which it replaces, has stopped on its node"
                .formatted(
                        next.name(),
                        Ids.shorten(next.id()),
                        Ids.shorten(next.lineage().waitsFor()));
    }
}
