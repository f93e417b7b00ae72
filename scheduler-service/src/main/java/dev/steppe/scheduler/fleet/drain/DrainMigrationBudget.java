package dev.steppe.scheduler.fleet.drain;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** How many more of a service group's running allocations may move, over all drains and the rebalance together. */
public final class DrainMigrationBudget {
    private static final MigrateStrategy DEFAULT =
            new MigrateStrategy(1, HealthCheck.CHECKS, Duration.ofSeconds(10), Duration.ofMinutes(5));

    private final Set<Integer> serving = new HashSet<>();
    private final int minServing;
    private final StateTableReadAccess state;

    /** A surge takes nothing down, so it waits only for other moves, and not for slots that are empty or failing. */
    private int surgesLeft;

    private Instant nextChange = LeaderWatcher.NEVER;

    public DrainMigrationBudget(StateTableReadAccess state, StoredJob job, TaskGroup group, Instant now) {
        this.state = state;
        MigrateStrategy strategy = strategyOf(group);
        int count = DeploymentRules.countInForce(state, job, group);
        surgesLeft = Math.max(1, strategy.maxParallel());
        minServing = count - surgesLeft;
        for (Allocation candidate : state.allocations().ofJob(job.key())) {
            if (!job.owns(candidate) || !candidate.group().equals(group.name()) || candidate.index() >= count) {
                continue;
            }
            Instant healthyBy = candidate.createTime().plus(strategy.healthyDeadline());
            boolean unproven = candidate.live()
                    && !candidate.lineage().previousId().isEmpty()
                    && candidate.health().isEmpty()
                    && now.isBefore(healthyBy);
            if (unproven) {
                nextChange = Collections.min(List.of(nextChange, healthyBy));
            } else if (mayServe(candidate)) {
                serving.add(candidate.index());
            }
            if (candidate.surging()
                    || (candidate.live() && candidate.transition().migrate())
                    || (unproven && replacesMigrated(candidate))) {
                surgesLeft--;
            }
        }
    }

    public static MigrateStrategy strategyOf(TaskGroup group) {
        return Objects.requireNonNullElse(group.migrate(), DEFAULT);
    }

    /**
     * The allocation marked to move, if it may now, and then it is taken from the budget. One that serves nothing may
     * always go, and needs no surge.
     */
    public Optional<Allocation> tryMove(Allocation allocation) {
        if (!mayServe(allocation) || !SurgeTracker.applies(state, allocation)) {
            return tryMigrate(allocation)
                    ? Optional.of(
                            allocation.withTransition(allocation.transition().withMigrate(true)))
                    : Optional.empty();
        }
        // An allocation that has just reconnected may yet lose its slot.
        if (surgesLeft <= 0 || allocation.lineage().graceEnds() != null) {
            return Optional.empty();
        }
        surgesLeft--;
        serving.remove(allocation.index());
        return Optional.of(allocation.withSurge(DesiredTransition.SurgeStage.STARTING));
    }

    private boolean tryMigrate(Allocation allocation) {
        if (!mayServe(allocation)) {
            return true;
        }
        if (serving.size() > minServing) {
            // An allocation that is not yet healthy was not counted as serving. It still uses up budget, or all such
            // allocations would migrate at once.
            if (!serving.remove(allocation.index())) {
                serving.stream().findFirst().ifPresent(serving::remove);
            }
            surgesLeft--;
            return true;
        }
        return false;
    }

    /** The earliest healthy deadline of a replacement that has no health result yet. */
    public Instant nextChange() {
        return nextChange;
    }

    private boolean replacesMigrated(Allocation allocation) {
        return state.allocations()
                .find(allocation.lineage().previousId())
                .filter(it -> it.transition().migrate())
                .isPresent();
    }

    private boolean mayServe(Allocation allocation) {
        return allocation.live()
                && !allocation.surging()
                && !state.allocations().isSurgeReplacement(allocation)
                && allocation.status() == ClientStatus.RUNNING
                && !allocation.canary()
                && !allocation.transition().migrate();
    }
}
