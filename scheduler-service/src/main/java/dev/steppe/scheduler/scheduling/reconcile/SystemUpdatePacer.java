package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.scheduling.reconcile.result.GroupReconcileResult.UpdatePace;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance.GateStage;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says on how many more nodes a system group may replace its allocation now. */
record SystemUpdatePacer(ReconcileContext context, TaskGroup group, List<Allocation> allocations) {
    /** Null if the group is updated everywhere at once. */
    @Nullable
    UpdateStrategy strategy() {
        UpdateStrategy strategy = group.update();
        return strategy == null
                        || strategy.maxParallel() <= 0
                        || context.job().type().runsToCompletion()
                ? null
                : strategy;
    }

    /** A long stagger is no lack of progress. */
    Duration progressDeadline(UpdateStrategy strategy) {
        Duration deadline = strategy.progressDeadline();
        return deadline.isPositive() && strategy.setsStagger() ? deadline.plus(strategy.stagger()) : deadline;
    }

    UpdatePace pace(GroupDeploymentAllowance gate) {
        UpdateStrategy strategy = strategy();
        if (strategy == null) {
            return UpdatePace.ALL_AT_ONCE;
        }
        if (gate.stage() == GateStage.FREE) {
            return byStagger(strategy);
        }
        UpdatePace byHealth = byHealth(strategy, gate);
        UpdatePace byStagger = strategy.setsStagger() ? byStagger(strategy) : UpdatePace.ALL_AT_ONCE;
        return byStagger.budget() < byHealth.budget() ? byStagger : byHealth;
    }

    /** Each node that the deployment has reached but not made healthy uses up one of {@code max_parallel}. */
    private UpdatePace byHealth(UpdateStrategy strategy, GroupDeploymentAllowance gate) {
        int budget = strategy.maxParallel();
        int missingCanaries = gate.canaries();
        for (Allocation it : allocations) {
            boolean enrolled = it.deploymentId().equals(gate.deploymentId());
            if (enrolled
                    && it.desired() == DesiredStatus.RUN
                    && (context.failed(it) || AllocationStatusPredicates.foundUnhealthy(it))) {
                return UpdatePace.HALTED;
            }
            // What an earlier deployment of the release left unproven joins this one in the same plan.
            boolean joins = gate.canaries() == 0 && it.release() == context.release() && !it.canary();
            if ((enrolled || joins)
                    && AllocationStatusPredicates.present(it)
                    && !it.transition().migrate()) {
                boolean onlyUpdatedInPlace = it.createIndex() < context.release();
                budget -= onlyUpdatedInPlace || AllocationStatusPredicates.healthy(it) ? 0 : 1;
                missingCanaries -= it.canary() ? 1 : 0;
            }
        }
        return new UpdatePace(Math.max(0, gate.canaries() > 0 ? Math.min(budget, missingCanaries) : budget), null);
    }

    /** At most {@code max_parallel} are replaced in any {@code stagger}, however many evaluations there are. */
    private UpdatePace byStagger(UpdateStrategy strategy) {
        List<Instant> waveEnds = allocations.stream()
                .filter(allocation -> allocation.createIndex() > context.release()
                        && allocation.status() != ClientStatus.LOST
                        && !allocation.lineage().previousId().isEmpty())
                .map(allocation -> allocation.createTime().plus(strategy.stagger()))
                .filter(context.now()::isBefore)
                .sorted()
                .toList();
        return new UpdatePace(
                Math.max(0, strategy.maxParallel() - waveEnds.size()),
                waveEnds.isEmpty() ? context.now().plus(strategy.stagger()) : waveEnds.getFirst());
    }
}
