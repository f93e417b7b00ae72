package dev.steppe.scheduler.evaluation;

import static dev.steppe.scheduler.testing.Samples.job;
import static dev.steppe.scheduler.testing.Samples.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.node.SetEligibility;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.testing.Samples;
import dev.steppe.scheduler.testing.TestLeader;
import dev.steppe.scheduler.worker.Worker;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class BlockedEvaluationsTest {
    /** So many of a sample job's allocations fill a sample node. */
    private static final int NODE_FULL = 40;

    private final TestLeader cluster = new TestLeader();
    private final BlockedEvaluations watcher = cluster.watch(new BlockedEvaluations());

    @Test
    void workWaitsAsOneBlockedEvaluationUntilANodeJoins() {
        cluster.register(job("shop", 2));
        settle();
        String id = cluster.register(job("shop", 3));
        settle();
        assertThat(cluster.state().evaluations().blocked())
                .extracting(Evaluation::id)
                .containsExactly(cluster.evaluation(id).blockedEval());
        assertThat(queued("shop")).isEqualTo(3);

        cluster.join(node("node-1"));
        settle();
        assertThat(cluster.live("shop")).hasSize(3);
        assertThat(queued("shop")).isZero();
        assertThat(cluster.state().evaluations().blocked()).isEmpty();
    }

    @Test
    void anAllocationThatEndsWakesWorkThatLackedRoom() {
        cluster.join(node("node-1"));
        cluster.register(job("hog", NODE_FULL, "'Type': 'batch',", ""));
        cluster.register(job("shop", 2));
        settle();
        assertThat(cluster.live("shop")).isEmpty();

        cluster.report(cluster.live("hog").getFirst(), ClientStatus.COMPLETE);
        settle();
        assertThat(cluster.live("shop")).hasSize(1);
        assertThat(cluster.state().evaluations().ofJob(Samples.key("shop")))
                .as("blocked again, not anew")
                .hasSize(2);
    }

    @Test
    void aGainWhileTheWorkerWasPlanningIsNotMissed() {
        cluster.register(job("shop", 1));
        Delivery delivery = cluster.dequeue().orElseThrow();
        State stale = cluster.state();
        cluster.join(node("node-1"));
        cluster.act(watcher);
        new Worker(cluster.leader, _ -> stale, cluster.writer, new SplittableRandom(1)).process(delivery);
        settle();
        assertThat(cluster.live("shop")).hasSize(1);
    }

    @Test
    void aNodeThatBecomesEligibleOrGainsADriverWakesWork() {
        cluster.join(node("node-1").withDrivers(Map.of()).withAttributes(Map.of()));
        cluster.join(node("node-2"));
        cluster.writer.run(new SetEligibility("node-2", Node.Eligibility.INELIGIBLE));
        cluster.register(job("shop", 2 * NODE_FULL));
        cluster.register(job("everywhere", 1, "'Type': 'system', 'Priority': 90,", ""));
        settle();
        assertThat(cluster.state().allocations().all()).isEmpty();

        cluster.join(node("node-1"));
        settle();
        assertThat(cluster.state().allocations().load("node-1").allocations()).isEqualTo(NODE_FULL);
        cluster.writer.run(new SetEligibility("node-2", Node.Eligibility.ELIGIBLE));
        settle();
        assertThat(cluster.state().allocations().load("node-2").allocations()).isEqualTo(NODE_FULL);
        assertThat(cluster.live("everywhere")).hasSize(2);
    }

    @Test
    void withNoGainNothingIsWritten() {
        cluster.register(job("shop", 1));
        settle();
        long index = cluster.state().index();
        settle();
        assertThat(cluster.state().index()).isEqualTo(index);
    }

    private int queued(String jobId) {
        return cluster.state().summaries().require(Samples.key(jobId)).of("web").queued();
    }

    private void settle() {
        for (int round = 0; round < 3; round++) {
            cluster.writer.advance(Duration.ofSeconds(1));
            cluster.act(watcher);
            cluster.work();
        }
    }
}
