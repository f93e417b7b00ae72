package dev.steppe.system.micro;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.scheduling.PlanApplier;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.place.AllocationPlacementHints;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.PlacementResult;
import dev.steppe.scheduler.scheduling.reconcile.JobReconciler;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.system.harness.TestJobs;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** What one allocation costs in each step of scheduling, on 1,000 nodes that are empty or already hold 100 each. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(SchedulingBenchmark.COUNT)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(value = 1, jvmArgs = "-XX:+UseCompactObjectHeaders")
public class SchedulingBenchmark {
    static final int COUNT = 1_000;
    private static final int NODES = 1_000;
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    @Param({"0", "100"})
    public int heldPerNode;

    private final SplittableRandom random = new SplittableRandom(1);
    private ClusterState state = ClusterState.NEW;
    private Evaluation ofPlacedJob;
    private Job waiting;
    private Plan plan;

    @Setup
    public void fillCluster() {
        NodeResources resources = NodeResources.of(new Amount(32_000, 65_536, 1_000_000), "lo", "127.0.0.1");
        Transaction tx = transaction();
        for (int number = 0; number < NODES; number++) {
            tx.put(Node.of("node-" + number, "node-" + number, "dc1", resources)
                    .withDrivers(Map.of("raw_exec", Node.Driver.HEALTHY)));
        }
        state = tx.commit().orElseThrow().after();
        for (int number = 0; number <= heldPerNode; number++) {
            ofPlacedJob = submit("placed-" + number);
            plan = planFor(ofPlacedJob);
            state = applyPlan().after();
        }
        Evaluation evaluation = submit("waiting");
        waiting = state.jobs().require(evaluation.jobKey());
        plan = planFor(evaluation);
        assertThat(plan.placements()).hasSize(COUNT);
    }

    @Benchmark
    public ReconcileResult reconcile() {
        return JobReconciler.reconcile(state, ofPlacedJob, NOW, random);
    }

    @Benchmark
    public List<PlacementResult> place() {
        JobPlacer placer = new JobPlacer(state, waiting, random);
        return IntStream.range(0, COUNT)
                .mapToObj(index -> placer.place(waiting.taskGroups().getFirst(), AllocationPlacementHints.of(index)))
                .toList();
    }

    @Benchmark
    public StateCommit applyPlan() {
        Transaction tx = transaction();
        PlanApplier.apply(tx, plan);
        return tx.commit().orElseThrow();
    }

    private Evaluation submit(String id) {
        Transaction tx = transaction();
        Job job = JobVersionWriter.submit(
                tx, JobReader.read(TestJobs.service(id, COUNT, "true").toString()));
        Evaluation evaluation = tx.evaluate(job, Trigger.JOB_REGISTER);
        state = tx.commit().orElseThrow().after();
        return evaluation;
    }

    private Plan planFor(Evaluation evaluation) {
        return Scheduler.schedule(state, evaluation, NOW, random.nextLong()).plan();
    }

    private Transaction transaction() {
        return new Transaction(state, NOW, random);
    }
}
