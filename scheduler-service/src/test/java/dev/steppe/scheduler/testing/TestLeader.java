package dev.steppe.scheduler.testing;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.evaluation.EvaluationBroker;
import dev.steppe.scheduler.evaluation.EvaluationBrokerSettings;
import dev.steppe.scheduler.evaluation.EvaluationDelivery;
import dev.steppe.scheduler.evaluation.worker.InProcessWorkerToLeaderClient;
import dev.steppe.scheduler.evaluation.worker.SchedulingWorker;
import dev.steppe.scheduler.evaluation.worker.WorkerToLeaderClient;
import dev.steppe.scheduler.fleet.agent.ApplyAllocationReportsCommand;
import dev.steppe.scheduler.fleet.agent.RegisterNodeCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** A leader with a real broker, plan queue and worker, all stepped by the test. */
public final class TestLeader {
    public final InMemoryStateWriter writer = new InMemoryStateWriter();
    public final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    public final SchedulerCallLatencyMetrics calls = new SchedulerCallLatencyMetrics(meters);
    public final EvaluationBroker broker = new EvaluationBroker(EvaluationBrokerSettings.DEFAULTS, writer);
    public final InProcessWorkerToLeaderClient leader = new InProcessWorkerToLeaderClient(broker, writer, calls);
    private final RandomGenerator random = new SplittableRandom(7);

    public TestLeader() {
        writer.listen(broker);
        broker.begin(writer.state());
    }

    public ClusterState state() {
        return writer.state();
    }

    /** Returns the ID of the job's evaluation. */
    public String register(Job job) {
        return writer.run(RegisterJobCommand.of(job)).evalId();
    }

    public void join(Node node) {
        writer.run(new RegisterNodeCommand(new NodeRegistration(node, "secret", List.of())));
    }

    public Optional<EvaluationDelivery> dequeue() {
        return broker.dequeue(EvaluationBroker.WorkerLocation.LOCAL, Duration.ZERO);
    }

    public SchedulingWorker worker(WorkerToLeaderClient calling) {
        return new SchedulingWorker(calling, _ -> writer.state(), writer, random);
    }

    /** Works off every evaluation that is ready. */
    public void work() {
        for (Optional<EvaluationDelivery> next = dequeue(); next.isPresent(); next = dequeue()) {
            worker(leader).process(next.get());
        }
    }

    /** Begins a watcher's term, and shows it every commit from now on. */
    public <W extends LeaderWatcher> W watch(W watcher) {
        watcher.begin(state(), writer.instant());
        writer.listen(watcher::observe);
        return watcher;
    }

    public void act(LeaderWatcher watcher) {
        watcher.act(state(), writer.instant(), writer);
    }

    public Evaluation evaluation(String id) {
        return state().evaluations().require(id);
    }

    public List<Allocation> live(String jobId) {
        return state().allocations().ofJob(SampleData.key(jobId)).stream()
                .filter(Allocation::live)
                .toList();
    }

    public void report(Allocation allocation, ClientStatus status) {
        writer.run(
                new ApplyAllocationReportsCommand(Map.of(allocation.id(), AllocationReport.NONE.withStatus(status))));
    }
}
