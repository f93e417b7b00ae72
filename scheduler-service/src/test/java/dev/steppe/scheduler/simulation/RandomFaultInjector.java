package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.node.PurgeNodeCommand;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.workload.allocation.StopAllocationCommand;
import dev.steppe.scheduler.workload.job.EvaluateJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** What users, operators and bad luck do to a cluster. */
final class RandomFaultInjector {
    private static final int MOST_NODES = 6;

    private static final Set<Refusal.Kind> EXPECTED_REFUSALS =
            Set.of(Refusal.Kind.INVALID, Refusal.Kind.NOT_FOUND, Refusal.Kind.DEPENDENCY_FAILED);

    private final SimulatedCluster cluster;
    private final SeededRandom dice;
    private final Runnable pipelines;
    private final List<Runnable> deeds = new ArrayList<>();
    private final List<SimulatedCluster.Backup> backups = new ArrayList<>();

    /** @param jobs the IDs of the jobs that users run */
    RandomFaultInjector(SimulatedRegions regions, String region, SeededRandom dice, List<String> jobs) {
        this.cluster = regions.get(region);
        this.dice = dice;
        this.pipelines = () -> regions.pipelines().strike(regions, region);
        SimulatedUsers users = new SimulatedUsers(regions, region, dice, jobs);
        add(10, users::submit);
        add(5, () -> anyJob(users::scale));
        add(2, () -> anyJob(users::runAgain));
        add(1, () -> anyJob(users::stop));
        add(1, () -> anyJob(job -> cluster.submit(new EvaluateJobCommand(job.key(), dice.oneIn(2)))));
        add(2, () -> anyJob(users::revert));
        if (regions.names().size() > 1) {
            add(1, () -> regions.connect(region, false));
            add(4, () -> regions.connect(region, true));
        }
        if (dice.oneIn(3)) {
            add(3, () -> backups.add(cluster.backUp()));
            add(2, () -> dice.any(backups).ifPresent(this::restore));
            add(1, () -> restore(SimulatedCluster.Backup.NONE));
        }
        add(3, () -> anyAllocation(it -> cluster.agent(it.nodeId()).crash(it.id())));
        add(2, () -> anyAllocation(it -> cluster.submit(new StopAllocationCommand(it.id(), false))));
        add(5, () -> dice.any(cluster.state().deployments().active()).ifPresent(users::order));
        add(2, () -> cluster.join("n" + dice.between(1, MOST_NODES), dice.rack()));
        add(3, () -> dice.any(cluster.agents()).orElseThrow().connected(false));
        add(4, () -> dice.any(cluster.agents()).orElseThrow().connected(true));
        add(3, () -> anyNode(this::drain));
        add(2, () -> anyNode(id -> cluster.submit(new SetNodeEligibilityCommand(id, eligibility()))));
        add(1, () -> anyNode(this::purge));
        add(1, this::togglePreemption);
        add(2, cluster::collectGarbage);
        add(1, cluster::changeLeader);
    }

    void strike() {
        attempt(pipelines);
        attempt(dice.of(deeds));
    }

    /** Users ask for what cannot be done, such as scaling during a deployment; no other refusal is in order. */
    static void attempt(Runnable deed) {
        try {
            deed.run();
        } catch (Refusal refusal) {
            require(EXPECTED_REFUSALS.contains(refusal.kind()), "a user was refused", refusal);
        }
    }

    private void add(int weight, Runnable deed) {
        deeds.addAll(Collections.nCopies(weight, deed));
    }

    private void restore(SimulatedCluster.Backup backup) {
        cluster.restore(backup);
        cluster.agents().forEach(agent -> agent.awayFor(Duration.ofSeconds(dice.between(0, 8))));
    }

    private void drain(String nodeId) {
        DrainNodeCommand.Spec spec =
                new DrainNodeCommand.Spec(Duration.ofSeconds(dice.of(List.of(-1, 10, 90))), dice.oneIn(3));
        cluster.submit(new DrainNodeCommand(nodeId, dice.oneIn(3) ? null : spec, true, Map.of()));
    }

    private void purge(String nodeId) {
        cluster.submit(new PurgeNodeCommand(nodeId));
        if (dice.oneIn(2)) {
            cluster.join(nodeId, dice.rack());
        }
    }

    private Node.Eligibility eligibility() {
        return dice.oneIn(3) ? Node.Eligibility.INELIGIBLE : Node.Eligibility.ELIGIBLE;
    }

    private void togglePreemption() {
        boolean on = !dice.oneIn(3);
        cluster.submit(tx -> tx.put(
                tx.schedulerConfig().current().withPreemptionConfig(new SchedulerConfig.Preemption(true, on, on, on))));
    }

    private void anyJob(Consumer<Job> deed) {
        dice.any(cluster.state().jobs().all())
                .map(cluster.state().jobs()::current)
                .ifPresent(deed);
    }

    private void anyAllocation(Consumer<Allocation> deed) {
        dice.any(cluster.state().allocations().all().stream()
                        .filter(Allocation::live)
                        .toList())
                .ifPresent(deed);
    }

    private void anyNode(Consumer<String> deed) {
        dice.any(cluster.state().nodes().all()).map(Node::id).ifPresent(deed);
    }
}
