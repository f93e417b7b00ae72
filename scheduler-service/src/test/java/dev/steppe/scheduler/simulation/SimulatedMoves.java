package dev.steppe.scheduler.simulation;

import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.rebalance.CancelRebalanceCommand;
import dev.steppe.scheduler.fleet.rebalance.RebalancePlan;
import dev.steppe.scheduler.fleet.rebalance.StartRebalanceCommand;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Gives one simulation surges, spreads and rebalances. It draws from a stream of its own, so a seed without them tells
 * the story that it would if there were no such thing.
 */
final class SimulatedMoves {
    private static final boolean ALWAYS = Boolean.getBoolean("simulation.moves");

    private final SeededRandom dice;
    private boolean enabled;

    SimulatedMoves(long seed) {
        this.dice = new SeededRandom(new SplittableRandom(seed * 7919 + 17));
        this.enabled = dice.oneIn(2) || ALWAYS;
    }

    void disable() {
        enabled = false;
    }

    Job vary(Job job) {
        return !enabled || job.type() != JobType.SERVICE ? job : job.mapGroups(this::vary);
    }

    /** Now and then, an operator drains with a surge, rebalances, or thinks better of it. */
    void strike(SimulatedCluster cluster) {
        if (enabled && Rebalance.running(cluster.state()).isPresent() && dice.oneIn(40)) {
            cluster.submit(new CancelRebalanceCommand());
        }
        if (!enabled || !dice.oneIn(10)) {
            return;
        }
        switch (dice.between(0, 11)) {
            case 0, 1, 2 ->
                dice.any(cluster.state().nodes().all()).ifPresent(node -> {
                    var spec = new DrainNodeCommand.Spec(
                            Duration.ofSeconds(dice.of(List.of(20, 90, 600))), false, !dice.oneIn(4));
                    cluster.submit(new DrainNodeCommand(node.id(), spec, false, Map.of()));
                });
            case 3, 4, 5 ->
                dice.any(cluster.state().nodes().all())
                        .ifPresent(node -> cluster.submit(new DrainNodeCommand(node.id(), null, true, Map.of())));

            default -> rebalance(cluster, dice.oneIn(2));
        }
    }

    /** In a cluster that has healed, a rebalance does what it says, and a second finds nothing to do. */
    void rebalanceAtRest(SimulatedRegions regions, SimulatedCluster cluster) {
        boolean pack = dice.oneIn(3);
        if (!enabled || cluster.state().featureVersion() < 2) {
            return;
        }
        // Work that waits, as a system job does for a full node, takes the room that a move frees.
        boolean alone = cluster.state().evaluations().blocked().isEmpty();
        for (int run = 1; ; run++) {
            RebalancePlan plan = rebalance(cluster, pack);
            if (!plan.moves().isEmpty()) {
                new HealingPhase(regions).awaitRest();
                new SteadyStateInvariants(cluster).check();
            }
            if (alone) {
                MoveInvariants.checkOutcome(cluster.state(), plan);
            }
            boolean allMoved = cluster.state().rows(RebalanceMove.TABLE).all().stream()
                    .allMatch(it -> it.status() == RebalanceMove.MoveStatus.DONE);
            if (!alone || !plan.truncated() || plan.moves().isEmpty() || !allMoved) {
                return;
            }
            CommitInvariants.require(run < 4, "a rebalance never converges", plan);
        }
    }

    private static RebalancePlan rebalance(SimulatedCluster cluster, boolean pack) {
        RebalancePlan plan = RebalancePlan.of(cluster.state(), pack, () -> false);

        if (!plan.moves().isEmpty() && Rebalance.running(cluster.state()).isEmpty()) {
            cluster.submit(new StartRebalanceCommand(plan));
        }
        return plan;
    }

    private TaskGroup vary(TaskGroup group) {
        boolean surge = dice.oneIn(2) && SurgeRules.obstacle(group).isEmpty();
        return group.withMigrate(new MigrateStrategy(
                        dice.between(1, 2),
                        HealthCheck.TASK_STATES,
                        TestJobSpec.MIN_HEALTHY_TIME,
                        TestJobSpec.HEALTHY_DEADLINE,
                        surge))
                .withSpreads(dice.oneIn(3) ? List.of(new Spread("${meta.rack}", 50, List.of())) : List.of())
                .withAffinities(
                        dice.oneIn(4)
                                ? List.of(
                                        new Affinity("${meta.rack}", "=", dice.rack(), dice.of(List.of(-50, 30, 100))))
                                : List.of());
    }
}
