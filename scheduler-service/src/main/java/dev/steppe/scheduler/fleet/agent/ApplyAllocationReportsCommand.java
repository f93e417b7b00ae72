package dev.steppe.scheduler.fleet.agent;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stores agents' reports, by allocation ID, and evaluates each job whose allocation has ended, reconnected or turned
 * out unhealthy.
 */
public record ApplyAllocationReportsCommand(Map<String, AllocationReport> reports) implements Command<Long> {

    /** Returns an index at which the state holds every report. */
    @Override
    public Long decide(Transaction tx) {
        boolean changed = false;
        for (Map.Entry<String, AllocationReport> report : reports.entrySet()) {
            Allocation before = tx.rows(AllocationTable.TABLE).get(report.getKey());
            changed |= before != null && apply(tx, before, report.getValue());
        }
        return changed ? tx.index() : tx.index() - 1;
    }

    static void validate(String id, @Nullable AllocationReport report) {
        if (report == null || report.status() == null || report.status() == ClientStatus.UNKNOWN) {
            throw Refusal.invalid("the report on " + Problems.quote(id) + " needs a status that its agent can know");
        }
    }

    /** Returns whether the report changed the allocation. */
    static boolean apply(Transaction tx, Allocation before, AllocationReport report) {
        boolean batchEnded = report.status() == ClientStatus.COMPLETE
                && tx.releases().specOf(before).type().runsToCompletion();
        AllocationReport merged = batchEnded ? batchOutcome(before, report) : merged(before, report);
        if (merged.equals(before.report())) {
            return false;
        }
        evaluateIfNeeded(tx, before, tx.put(before.withReport(merged)));
        return true;
    }

    /**
     * An agent reports as complete whatever did not fail. Batch work counts as complete only if it ran to its end, so
     * work that was evicted or migrated is recorded as lost.
     */
    private static AllocationReport batchOutcome(Allocation allocation, AllocationReport incoming) {
        if (AllocationStatusPredicates.succeeded(allocation.withReport(incoming))) {
            return allocation.status() == ClientStatus.LOST ? incoming : merged(allocation, incoming);
        }
        boolean interrupted = allocation.desired() == DesiredStatus.EVICT
                || allocation.transition().migrate();
        return merged(allocation, interrupted ? incoming.withStatus(ClientStatus.LOST) : incoming);
    }

    private static AllocationReport merged(Allocation allocation, AllocationReport incoming) {
        if (allocation.status().ended()) {
            // An ended allocation keeps its status, but takes the final events of its tasks.
            return incoming.status().ended()
                    ? allocation.report().withTaskStates(incoming.taskStates())
                    : allocation.report();
        }
        // The first health result is final, whether an agent or an operator set it.
        return incoming.withHealth(allocation
                .health()
                .or(() -> Optional.ofNullable(incoming.health())
                        .filter(health -> health.deploymentId().equals(allocation.deploymentId())))
                .orElse(allocation.report().health()));
    }

    private static void evaluateIfNeeded(Transaction tx, Allocation before, Allocation after) {
        boolean affectsRollout = affectsRollout(tx, before, after);
        if (before.status() == after.status() && !affectsRollout) {
            return;
        }
        tx.jobs().find(after.job()).filter(job -> !job.stop()).ifPresent(job -> {
            if (before.status() == ClientStatus.UNKNOWN) {
                JobEvaluationRequester.request(tx, job, Trigger.RECONNECT, Duration.ZERO);
            } else if (affectsRollout
                    || (after.status().ended()
                            && (mayNeedReplacing(job, after) || hasDisconnectedAllocations(tx, after)))) {
                JobEvaluationRequester.request(tx, job, Trigger.ALLOC_FAILURE, Duration.ZERO);
            } else if (after.status() == ClientStatus.COMPLETE && mayEndAwaitedGroup(tx, job, after)) {
                JobEvaluationRequester.request(tx, job, Trigger.DEPENDENCY_MET, Duration.ZERO);
            }
        });
    }

    /**
     * Whether a report changes what a rollout should do, in a way that the deployment watcher does not act on. After a
     * failure, or before a region's turn, what runs and what is unhealthy decide which release serves. During a rollout,
     * an unhealthy allocation from outside the deployment must join it. An unhealthy replacement of a surge is tried again.
     */
    private static boolean affectsRollout(Transaction tx, Allocation before, Allocation after) {
        boolean turnedUnhealthy =
                AllocationStatusPredicates.foundUnhealthy(after) && !AllocationStatusPredicates.foundUnhealthy(before);
        boolean started = before.status() == ClientStatus.PENDING && after.status() == ClientStatus.RUNNING;
        if (!after.live() || !(turnedUnhealthy || started)) {
            return false;
        }
        Deployment latest = tx.deployments().latestOf(after.job()).orElse(null);
        return DeploymentRules.failureOf(tx, after.job()).isPresent()
                || (turnedUnhealthy && tx.allocations().isSurgeReplacement(after))
                || DeploymentRules.awaitsTurn(latest)
                || (latest != null
                        && latest.active()
                        && !latest.id().equals(after.deploymentId())
                        && (turnedUnhealthy || holdsBack(latest, after)));
    }

    /** An older release is then still placed, and may lack a rule on keeping apart that its siblings must hold to. */
    private static boolean holdsBack(Deployment deployment, Allocation allocation) {
        return GroupDeploymentAllowance.of(deployment, allocation.group()).holdsBack();
    }

    /**
     * Only a group's last allocation counts, or a fan-out would cost one evaluation of the whole job for each part. An
     * evaluation that is under way may be about to drop the others.
     */
    private static boolean mayEndAwaitedGroup(Transaction tx, Job job, Allocation ended) {
        return job.taskGroups().stream().anyMatch(group -> group.after().contains(ended.group()))
                && (tx.evaluations().openOf(ended.job()).stream()
                                .anyMatch(it -> it.status() == Evaluation.Status.PENDING)
                        || tx.allocations().ofJob(ended.job()).stream()
                                .noneMatch(it -> it.live() && it.group().equals(ended.group())));
    }

    /** Batch work that was told to stop is replaced only once it is known not to have finished. */
    private static boolean mayNeedReplacing(Job job, Allocation ended) {
        boolean wanted = ended.desired() == DesiredStatus.RUN;
        return job.type().runsToCompletion() ? !wanted || ended.status() != ClientStatus.COMPLETE : wanted;
    }

    /** Whether the group has allocations on a disconnected node, which may duplicate the work that has just ended. */
    private static boolean hasDisconnectedAllocations(Transaction tx, Allocation ended) {
        return tx.summaries()
                .find(ended.job())
                .map(it -> it.summary().get(ended.group()))
                .filter(counts -> counts.unknown() > 0)
                .isPresent();
    }
}
