package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The base of tests that tell one story about the job "shop" on a simulated cluster of three nodes. */
public abstract class SimulatedScenario {
    protected static final JobKey SHOP = SampleData.key("shop");
    /** Long enough for any rollout of a few allocations to end, one way or the other. */
    protected static final Duration A_WHILE = Duration.ofMinutes(2);

    protected final SimulatedCluster cluster = SimulatedCluster.of(3);

    protected void submit(TestJobSpec spec) {
        cluster.run(RegisterJobCommand.of(spec.job()));
    }

    /** Submits a job and waits until it is fully healthy. */
    protected void establish(TestJobSpec spec) {
        submit(spec);
        cluster.pass(A_WHILE);
    }

    protected static ScaleJobCommand scaleTo(int count) {
        return new ScaleJobCommand(
                SHOP, new ScalingRequest(count, Map.of("Group", "web"), "", false, Map.of(), false, 0));
    }

    /** Registers a node again, with so many cards that each serve one task. */
    protected void installGpus(String nodeId, int count) {
        Node node = cluster.state().nodes().require(nodeId);
        DeviceGroup cards = SimulatedDevices.cards(node, "small", count, 1, () -> true);
        cluster.join(node.withNodeResources(node.nodeResources().withDevices(List.of(cards))));
        cluster.pass(Duration.ofSeconds(2));
    }

    protected void cutOff(String nodeId) {
        cluster.agent(nodeId).connected(false);
        cluster.pass(SimulatedCluster.SILENCE);
    }

    protected void reconnect(String nodeId) {
        cluster.agent(nodeId).connected(true);
        cluster.pass(Duration.ofSeconds(2));
    }

    protected void crash(Allocation allocation) {
        cluster.agent(allocation.nodeId()).crash(allocation.id());
        cluster.settle();
    }

    /** The job's allocations by index, and then oldest first. */
    protected List<Allocation> all() {
        return all(SHOP);
    }

    protected List<Allocation> all(JobKey job) {
        return cluster.state().allocations().ofJob(job).stream()
                .sorted(Comparator.comparingInt(Allocation::index).thenComparingLong(Allocation::createIndex))
                .toList();
    }

    protected List<Allocation> live() {
        return all().stream().filter(Allocation::live).toList();
    }

    protected Allocation onlyLive() {
        assertThat(live()).hasSize(1);
        return live().getFirst();
    }

    /** What each live allocation runs, as in "0:old". */
    protected List<String> running() {
        return live().stream()
                .map(it -> it.index() + ":"
                        + TestJobSpec.labelOf(cluster.state().releases().groupOf(it)))
                .toList();
    }

    protected Allocation current(Allocation allocation) {
        return cluster.state().allocations().require(allocation.id());
    }

    protected Deployment deployment() {
        return cluster.state().deployments().latestOf(SHOP).orElseThrow();
    }

    protected int queued() {
        return Objects.requireNonNull(
                        cluster.state().summaries().require(SHOP).summary().get("web"))
                .queued();
    }
}
