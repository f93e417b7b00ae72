package dev.steppe.scheduler.workload.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PeriodicJobWatcherTest {
    private static final JobKey REPORT = SampleData.key("report");

    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final Queue<StateCommit> unseen = new ArrayDeque<>();
    private PeriodicJobWatcher watcher = new PeriodicJobWatcher();

    PeriodicJobWatcherTest() {
        writer.listen(unseen::add);
    }

    @Test
    void eachTurnLaunchesOneEvaluatedChildNamedForItsTime() {
        submit("'Spec': '@hourly'");

        pass(Duration.ofMinutes(59));
        assertThat(children()).isEmpty();
        pass(Duration.ofMinutes(1));
        pass(Duration.ofMinutes(60));

        assertThat(children())
                .extracting(Job::id)
                .containsExactly("report/periodic-1893459600", "report/periodic-1893463200");
        assertThat(children()).allMatch(child -> child.periodic() == null && child.status() == JobStatus.PENDING);
    }

    @Test
    void aNewLeaderLaunchesWhatWasMissedOnceAndRepeatsNothing() {
        submit("'Spec': '@hourly'");
        writer.advance(Duration.ofHours(5));

        changeLeader();
        changeLeader();

        assertThat(children()).hasSize(1);
    }

    @Test
    void overlapStaysProhibitedAcrossAChangeOfLeader() {
        submit("'Spec': '@hourly', 'ProhibitOverlap': true");
        pass(Duration.ofHours(1));
        writer.advance(Duration.ofHours(2));

        changeLeader();
        assertThat(children()).hasSize(1);
        writer.change(tx -> JobVersionWriter.stop(tx, children().getFirst().key()));
        changeLeader();
        assertThat(children()).as("a skipped turn is not made up for").hasSize(1);
        pass(Duration.ofHours(1));
        assertThat(children()).hasSize(2);
    }

    @Test
    void aStoppedOrDisabledJobLaunchesNothingEvenByForce() {
        submit("'Spec': '@hourly', 'Enabled': false");
        pass(Duration.ofHours(2));
        assertThatThrownBy(() -> writer.run(new ForcePeriodicLaunchCommand(REPORT)))
                .hasMessageContaining("not enabled");
        submit("'Spec': '@hourly'");
        pass(Duration.ZERO);
        writer.change(tx -> JobVersionWriter.stop(tx, REPORT));
        pass(Duration.ofHours(2));

        assertThatThrownBy(() -> writer.run(new ForcePeriodicLaunchCommand(REPORT)))
                .hasMessageContaining("stopped");
        assertThat(children()).isEmpty();
    }

    @Test
    void forcingIgnoresOverlapAndNeverOverwritesAChildOfTheSameSecond() {
        submit("'Spec': '@hourly', 'ProhibitOverlap': true");

        writer.run(new ForcePeriodicLaunchCommand(REPORT));
        writer.run(new ForcePeriodicLaunchCommand(REPORT));

        assertThat(children()).hasSize(2);
    }

    @Test
    void aForcedLaunchThatHasToWaitSaysSo() {
        writer.run(RegisterJobCommand.of(SampleData.job(
                "report", 1, "'Type': 'batch', 'Periodic': {'Spec': '@hourly'}, 'DependsOn': [{'Job': 'load'}],", "")));

        assertThat(writer.run(new ForcePeriodicLaunchCommand(REPORT)).warnings())
                .contains("report/periodic-", "is waiting for job \"load\" to be complete");
    }

    @Test
    void aParameterizedJobKeepsItsScheduleOnlyOnceDispatched() {
        writer.run(RegisterJobCommand.of(SampleData.job(
                "report", 1, "'Type': 'batch', 'Periodic': {'Spec': '@hourly'}, 'ParameterizedJob': {},", "")));
        pass(Duration.ofHours(1));
        assertThat(children()).isEmpty();

        String child =
                writer.run(new DispatchJobCommand(REPORT, "", Map.of(), "", "")).dispatchedJobId();
        pass(Duration.ofHours(1));

        assertThat(writer.state().jobs().childrenOf(SampleData.key(child))).hasSize(1);
    }

    @Test
    void theEndOfACutOverLaunchesEachTurnThatNeitherClusterTookAndOnlyOnce() {
        long start = writer.instant().getEpochSecond();
        cutOver("'Spec': '@hourly'", Duration.ofMinutes(190));
        writer.advance(Duration.ofHours(1)); // the watcher is late for its first turn
        var end = new EndCutOverCommand(REPORT, writer.instant(), Set.of(start, start + 3600), true);

        assertThat(writer.run(end).launched()).isEqualTo(2);
        assertThat(writer.run(end).launched()).isZero();
        pass(Duration.ZERO);

        assertThat(children().stream().map(Job::id))
                .containsExactly(Stream.of(2, 3, 4)
                        .map(hour -> "report/periodic-" + (start + hour * 3600))
                        .toArray(String[]::new));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'Spec': '@hourly'                          | true  | 4   | 4
            'Spec': '@hourly'                          | false | 4   | 0
            'Spec': '@hourly', 'ProhibitOverlap': true | true  | 4   | 1
            'Spec': '* * * * *'                        | true  | 101 | 1
            'Spec': '@hourly', 'Enabled': false        | true  | 0   | 0
            """)
    void missedTurnsObeyTheJobAndTheLimit(String periodic, boolean launch, int missed, int launched) {
        cutOver(periodic, Duration.ofMinutes(190));

        var ended = writer.run(new EndCutOverCommand(REPORT, writer.instant(), Set.of(), launch));

        assertThat(ended.missed()).isEqualTo(missed);
        assertThat(children()).hasSize(launched);
    }

    private void cutOver(String periodic, Duration gap) {
        submit(periodic);
        writer.change(tx -> JobVersionWriter.stop(tx, REPORT));
        writer.change(tx -> tx.put(new OpenCutOver(REPORT, tx.now(), false, tx.index())));
        pass(gap);
        submit(periodic);
    }

    private void submit(String periodic) {
        writer.run(RegisterJobCommand.of(
                SampleData.job("report", 1, "'Type': 'batch', 'Periodic': {" + periodic + "},", "")));
    }

    private void changeLeader() {
        unseen.clear();
        watcher = new PeriodicJobWatcher();
        watcher.begin(writer.state(), writer.instant());
        pass(Duration.ZERO);
    }

    private void pass(Duration time) {
        writer.advance(time);
        do {
            while (!unseen.isEmpty()) {
                watcher.observe(unseen.remove());
            }
            watcher.act(writer.state(), writer.instant(), writer);
        } while (!unseen.isEmpty());
    }

    private List<Job> children() {
        JobTable jobs = writer.state().jobs();
        return jobs.childrenOf(REPORT).stream().map(jobs::current).toList();
    }
}
