package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.allocation.StopAllocation;
import dev.steppe.scheduler.deployment.DeploymentOrder;
import dev.steppe.scheduler.drain.DrainNode;
import dev.steppe.scheduler.job.EvaluateJob;
import dev.steppe.scheduler.job.RegisterJob;
import dev.steppe.scheduler.job.RevertJob;
import dev.steppe.scheduler.job.StopJob;
import dev.steppe.scheduler.node.PurgeNode;
import dev.steppe.scheduler.node.SetEligibility;
import dev.steppe.scheduler.scaling.ScaleJob;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.JobVersion;
import dev.steppe.scheduler.state.SchedulerConfig;
import dev.steppe.scheduler.testing.Samples;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What users, operators and bad luck do to a cluster. */
final class Mischief {
    private static final int MOST_NODES = 6;

    private final Cluster cluster;
    private final Dice dice;
    private final RandomJobs jobs;
    private final List<Runnable> deeds = new ArrayList<>();

    Mischief(Cluster cluster, Dice dice) {
        this.cluster = cluster;
        this.dice = dice;
        this.jobs = new RandomJobs(dice);
        add(10, this::submitJob);
        add(4, () -> anyJob(this::scale));
        add(1, () -> anyJob(job -> cluster.submit(new StopJob(job.key(), dice.oneIn(2), false, 0))));
        add(1, () -> anyJob(job -> cluster.submit(new EvaluateJob(job.key(), dice.oneIn(2)))));
        add(1, () -> anyJob(this::revert));
        add(3, () -> anyAllocation(it -> cluster.agent(it.nodeId()).crash(it.id())));
        add(2, () -> anyAllocation(it -> cluster.submit(new StopAllocation(it.id(), false))));
        add(5, () -> dice.any(cluster.state().deployments().active()).ifPresent(this::order));
        add(2, () -> cluster.join("n" + dice.between(1, MOST_NODES), dice.rack()));
        add(3, () -> dice.of(cluster.agents()).connected(false));
        add(4, () -> dice.of(cluster.agents()).connected(true));
        add(3, () -> anyNode(this::drain));
        add(2, () -> anyNode(id -> cluster.submit(new SetEligibility(id, eligibility()))));
        add(1, () -> anyNode(this::purge));
        add(1, this::togglePreemption);
        add(2, cluster::collectGarbage);
        add(1, cluster::changeLeader);
    }

    void strike() {
        try {
            dice.of(deeds).run();
        } catch (Refusal refusal) {
            // Users ask for what cannot be done, such as scaling during a deployment; no other refusal is in order.
            assertThat(refusal.kind()).as(refusal.getMessage()).isIn(Refusal.Kind.INVALID, Refusal.Kind.NOT_FOUND);
        }
    }

    private void add(int weight, Runnable deed) {
        deeds.addAll(Collections.nCopies(weight, deed));
    }

    private void submitJob() {
        String id = dice.of(RandomJobs.IDS);
        Optional<Job> current = cluster.state().jobs().find(Samples.key(id)).filter(_ -> !dice.oneIn(5));
        cluster.submit(RegisterJob.of(current.map(jobs::vary).orElseGet(() -> jobs.invent(id))));
    }

    private void scale(Job job) {
        Map<String, String> target = Map.of("Group", dice.of(job.taskGroups()).name());
        cluster.submit(new ScaleJob(
                job.key(), new ScalingRequest(jobs.count(job.type()), target, "", false, Map.of(), false, 0)));
    }

    private void revert(Job job) {
        JobVersion version =
                dice.of(cluster.state().jobs().requireStored(job.key()).history());
        cluster.submit(new RevertJob(job.key(), version.number(), null, (_, _, _) -> {}));
    }

    private void order(Deployment deployment) {
        String id = deployment.id();
        List<String> members = cluster.state().allocations().ofJob(deployment.jobKey()).stream()
                .filter(it -> it.deploymentId().equals(id) && it.live())
                .map(Allocation::id)
                .toList();
        cluster.submit(
                switch (dice.between(0, 9)) {
                    case 0 -> new DeploymentOrder.Fail(id);
                    case 1 -> new DeploymentOrder.Pause(id, true);
                    case 2, 3 -> new DeploymentOrder.Pause(id, false);
                    case 4 -> new DeploymentOrder.SetHealth(id, members, List.of());
                    case 5 ->
                        new DeploymentOrder.SetHealth(
                                id, List.of(), dice.any(members).stream().toList());
                    case 6 -> new DeploymentOrder.Promote(id, false, List.of("web"));
                    default -> new DeploymentOrder.Promote(id, true, List.of());
                });
    }

    private void drain(String nodeId) {
        DrainNode.Spec spec = new DrainNode.Spec(Duration.ofSeconds(dice.of(List.of(-1, 10, 90))), dice.oneIn(3));
        cluster.submit(new DrainNode(nodeId, dice.oneIn(3) ? null : spec, true, Map.of()));
    }

    private void purge(String nodeId) {
        cluster.submit(new PurgeNode(nodeId));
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
