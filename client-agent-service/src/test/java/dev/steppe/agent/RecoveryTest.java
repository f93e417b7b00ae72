package dev.steppe.agent;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.LOOP;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.LOST;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.task.ManagedTask;
import dev.steppe.agent.runtime.task.TaskRunnerStage;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration.Purpose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

class RecoveryTest {
    private Path directory;
    private AgentTestHarness rig;
    private FakeScheduler scheduler;

    @BeforeEach
    void startAgent(@TempDir Path temporary) throws IOException {
        directory = temporary;
        rig = new AgentTestHarness(directory);
        scheduler = rig.scheduler();
    }

    @AfterEach
    void stopAgent() {
        rig.close();
    }

    @Test
    void tasksTheirLogsAndTheirExitCodesOutliveTheAgent() throws IOException {
        String stays = rig.run(service("", task("echo $$; " + IDLE)), RUNNING);
        String exits = rig.run(
                batch("", task("echo $PPID; until [ -e local/go ]; do sleep 0.05; done; echo alone; exit 7")), RUNNING);
        String done = rig.run(batch("", task("echo once")), COMPLETE);
        String pid = rig.output(stays, "\n");
        String supervisor = rig.output(exits, "\n");

        rig.leave();
        Files.createFile(rig.file(exits, "main/local/go"));
        until(() -> AgentTestHarness.isAlive(supervisor), alive -> !alive);
        rig.start();

        assertThat(scheduler.await(exits, FAILED).taskStates().get("main").events())
                .anyMatch(event -> event.exitCode() == 7);
        assertThat(rig.output(exits, "")).endsWith("alone\n");
        assertThat(AgentTestHarness.isAlive(pid)).isTrue();
        scheduler.stop(stays);
        scheduler.await(stays, COMPLETE);
        assertThat(AgentTestHarness.isAlive(pid)).isFalse();
        assertThat(rig.output(stays, "")).isEqualTo(pid);
        assertThat(rig.output(done, "")).isEqualTo("once\n");
        assertThat(scheduler.registrations().stream().map(it -> it.node().id()).distinct())
                .hasSize(1);
    }

    @Test
    void suspendedTasksComeBackWithNoAttemptUsedUnlessTheyWereLost() {
        String script = "trap 'exit 0' INT; echo $$; " + LOOP;
        String work = rig.run(batch("", task(script)), RUNNING);
        String lost = rig.run(service("", task(script)), RUNNING);
        String first = rig.output(work, "\n");
        String only = rig.output(lost, "\n");

        rig.agent().bean(AllocationManager.class).suspend();
        rig.leave();
        assertThat(AgentTestHarness.isAlive(first) || AgentTestHarness.isAlive(only))
                .isFalse();
        assertThat(scheduler.report(work).status().ended()).isFalse();
        scheduler.put(scheduler.get(lost).withDesiredStatus(DesiredStatus.STOP).withKnownStatus(LOST));
        rig.start();

        until(() -> rig.output(work, "").lines().count(), runs -> runs == 2);
        scheduler.await(lost, COMPLETE);
        assertThat(rig.state(work, "main").restarts()).isZero();
        assertThat(rig.output(lost, "")).isEqualTo(only);
    }

    @Test
    void anAgentThatComesBackLaunchesNothingUntilItHasHeardTheScheduler() throws IOException {
        String id = rig.run(
                service("'RestartPolicy': {'Attempts': 2, 'Delay': 1000000}", task("echo $$; " + IDLE)), RUNNING);
        String first = rig.output(id, "\n");
        rig.leave();
        scheduler.setReachable(false);
        ProcessHandle.of(Long.parseLong(first.strip())).orElseThrow().destroyForcibly();

        rig.start();
        ManagedTask task = rig.agent().bean(AllocationManager.class).require(id).task("main");
        until(
                task::storedState,
                progress -> progress.state().restarts() == 1 && progress.stage() == TaskRunnerStage.WAITING);
        assertThat(rig.output(id, "")).isEqualTo(first);
        scheduler.setReachable(true);

        until(() -> rig.output(id, "").lines().count(), starts -> starts == 2);
    }

    @Test
    void aProcessThatWasGivenTheSupervisorsIdIsNotAdopted() throws IOException {
        String id = rig.run(service("", task("echo $PPID; " + IDLE)), RUNNING);
        String supervisor = rig.output(id, "\n");
        rig.leave();
        ProcessHandle.of(Long.parseLong(supervisor.strip())).orElseThrow().destroyForcibly();
        Process stranger = new ProcessBuilder("sleep", "600").start();
        try (Stream<Path> runs = Files.list(directory.resolve("runs"))) {
            Path run = runs.filter(Files::isDirectory).findAny().orElseThrow();
            Files.writeString(run.resolve("supervisor"), String.valueOf(stranger.pid()));
            Files.writeString(run.resolve("task"), String.valueOf(stranger.pid()));

            rig.start();

            until(() -> rig.output(id, "").lines().count(), starts -> starts == 2);
            assertThat(stranger.isAlive()).isTrue();
        } finally {
            stranger.destroyForcibly();
        }
    }

    @Test
    void aClusterThatHasLostItsStateIsToldWhatRunsAndStopsNothing() {
        String id = rig.run(service("", task("echo $$; " + IDLE)), RUNNING);
        String pid = rig.output(id, "\n");

        scheduler.startAgain("second");

        Assignment reported = until(() -> scheduler.registrations().getLast().running(), running -> !running.isEmpty())
                .getFirst();
        rig.run(batch("", task("true")), COMPLETE);
        assertThat(reported.id()).isEqualTo(id);
        assertThat(scheduler.report(id).status()).isEqualTo(RUNNING);
        assertThat(AgentTestHarness.isAlive(pid)).isTrue();
        scheduler.put(reported.withDesiredStatus(DesiredStatus.STOP));
        scheduler.await(id, COMPLETE);
    }

    @Test
    void stateThatIsLostBetweenAWatchAndItsPullStopsNothing() {
        String id = rig.run(service("", task("echo $$; " + IDLE)), RUNNING);
        String pid = rig.output(id, "\n");

        scheduler.beforeNext("pull", () -> scheduler.startAgain("second"));
        scheduler.put(scheduler.get(id));

        until(() -> scheduler.registrations().getLast().inventory().purpose(), Purpose.REJOIN::equals);
        rig.run(batch("", task("true")), COMPLETE);
        assertThat(scheduler.get(id)).isNotNull();
        assertThat(scheduler.get(id).desiredStatus()).isEqualTo(DesiredStatus.RUN);
        assertThat(AgentTestHarness.isAlive(pid)).isTrue();
    }

    @Test
    void stateThatIsLostAgainBetweenThePagesOfARejoinIsToldOfEveryPage() {
        List<String> ids = Stream.generate(() -> scheduler.put(batch("", task("true"))))
                .limit(17)
                .toList();
        ids.forEach(id -> scheduler.await(id, COMPLETE));

        scheduler.beforeNext("register", this::loseStateAfterAPage);
        scheduler.startAgain("second");

        until(() -> scheduler.registrations().getLast().inventory().purpose(), Purpose.REJOIN::equals);
        rig.run(batch("", task("true")), COMPLETE);
        assertThat(ids).allMatch(id -> scheduler.get(id) != null);
    }

    private void loseStateAfterAPage() {
        if (scheduler.registrations().getLast().inventory().purpose() == Purpose.REJOIN_PAGE) {
            scheduler.startAgain("third");
        } else {
            scheduler.beforeNext("register", this::loseStateAfterAPage);
        }
    }

    @Test
    void aClusterThatLostItsStateRewritesNoTemplateAndIsToldOfServicesAgain() throws IOException {
        scheduler.catalog().put("app", Map.of("mode", "live"));
        ObjectNode task = task("cat local/config; " + IDLE);
        task.putArray("Templates")
                .add(TestAssignments.object("'DestPath': 'local/config', 'Splay': 0")
                        .put("EmbeddedTmpl", "{{ keyOrDefault \"app/mode\" \"off\" }}\n"));
        String id = rig.run(service("'Services': [{'Name': 'web', 'Provider': 'nomad'}]", task), RUNNING);
        until(() -> scheduler.catalog().offered(id, ""), offered -> !offered.isEmpty());
        scheduler.catalog().awaitWatcher();

        scheduler.startAgain("second");
        until(() -> scheduler.registrations().getLast().running(), held -> !held.isEmpty());
        scheduler.catalog().awaitWatcher();

        assertThat(rig.read(id, "main/local/config")).isEqualTo("live\n");
        until(() -> scheduler.catalog().offered(id, ""), offered -> !offered.isEmpty());
        scheduler.catalog().put("app", Map.of("mode", "new"));
        assertThat(rig.output(id, "new\n")).isEqualTo("live\nnew\n");
    }

    @Test
    void onlyAGroupThatAsksForItStopsWhenTheNodeIsCutOff() {
        String plain = rig.run(service("", task("echo $$; " + IDLE)), RUNNING);
        String wary = rig.run(service("'StopAfterClientDisconnect': 3000000000", task("echo $$; " + IDLE)), RUNNING);
        String newer =
                rig.run(service("'Disconnect': {'StopOnClientAfter': 3000000000}", task("echo $$; " + IDLE)), RUNNING);
        String pid = rig.output(wary, "\n");
        String newerPid = rig.output(newer, "\n");

        scheduler.setReachable(false);
        until(() -> AgentTestHarness.isAlive(pid) || AgentTestHarness.isAlive(newerPid), alive -> !alive);
        scheduler.setReachable(true);

        scheduler.await(wary, LOST);
        scheduler.await(newer, LOST);
        assertThat(AgentTestHarness.isAlive(rig.output(plain, "\n"))).isTrue();
    }
}
