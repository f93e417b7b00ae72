package dev.steppe.scheduler.workload.waiting;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.scheduler.simulation.SimulatedCluster;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.EvaluateJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import dev.steppe.scheduler.workload.launch.DispatchJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DispatchCapTest extends SimulatedScenario {
    private final List<JobKey> children = new ArrayList<>();

    @Test
    void dispatchesBeyondTheCapWaitInOrderWithNoEvaluation() {
        dispatch(2, 5);
        assertThat(started()).containsExactly(0, 1);
        assertThat(cluster.state().evaluations().all()).hasSize(2);
        assertThat(cluster.state().summaries().require(SHOP).children()).isEqualTo(new JobSummary.Children(3, 2, 0));

        cluster.changeLeader();
        assertThat(nextRound()).containsExactly(2, 3);
        assertThat(nextRound()).containsExactly(4);
    }

    @Test
    void aChangedCapAppliesAtOnceAndStopsNothing() {
        dispatch(1, 6);
        dispatch(3, 0);
        assertThat(started()).containsExactly(0, 1, 2);
        dispatch(1, 0);
        assertThat(started()).containsExactly(0, 1, 2);
        assertThat(nextRound()).containsExactly(3);
        dispatch(0, 0);
        assertThat(started()).containsExactly(3, 4, 5);
    }

    @Test
    void theQueueOutlastsAStoppedCollectedOrPurgedParentAndSkipsWhatIsCancelled() {
        dispatch(1, 4);
        cluster.run(new StopJobCommand(children.get(1), false, false, 0));
        cluster.run(new StopJobCommand(SHOP, false, false, 0));
        cluster.collectGarbage();
        assertThat(cluster.state().jobs().stored(SHOP)).isPresent();
        assertThat(nextRound()).containsExactly(2);
        cluster.run(new StopJobCommand(SHOP, true, false, 0));
        assertThat(started()).containsExactly(2);
        assertThat(nextRound()).containsExactly(3);
    }

    @Test
    void aFailedChildThatIsTriedAgainWaitsForAnotherTurnAtItsOldPlace() {
        dispatch(1, 3);
        crash(all(children.getFirst()).getFirst());
        cluster.run(new EvaluateJobCommand(children.getFirst(), true));
        assertThat(started()).containsExactly(1);
        assertThat(nextRound()).containsExactly(0);
    }

    @Test
    void afterARestoreWhatRanOrRunsSinceTheBackupDoesNotRunAgain() {
        dispatch(1, 4);
        SimulatedCluster.Backup backup = cluster.backUp();
        nextRound();
        assertThat(nextRound()).containsExactly(2);
        cluster.restore(backup);
        cluster.pass(Duration.ofSeconds(4));
        assertThat(started()).containsExactly(2);

        cluster.pass(A_WHILE);
        assertThat(children).allSatisfy(child -> assertThat(all(child)).hasSize(1));
    }

    private void dispatch(int cap, int times) {
        ParameterizedJob parameters =
                new ParameterizedJob(ParameterizedJob.Payload.OPTIONAL, List.of(), List.of(), cap);
        submit(TestJobSpec.batch("shop", 1).job(job -> job.withParameterizedJob(parameters)));
        for (int left = times; left > 0; left--) {
            children.add(SampleData.key(cluster.run(new DispatchJobCommand(SHOP, "", Map.of(), "", ""))
                    .dispatchedJobId()));
        }
    }

    private List<Integer> nextRound() {
        cluster.pass(TestJobSpec.BATCH_RUN_TIME.plusSeconds(2));
        return started();
    }

    /** Which of the dispatches have a live allocation. */
    private List<Integer> started() {
        return IntStream.range(0, children.size())
                .filter(at -> cluster.state().allocations().liveCount(children.get(at)) > 0)
                .boxed()
                .toList();
    }
}
