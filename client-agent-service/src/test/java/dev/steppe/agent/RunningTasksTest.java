package dev.steppe.agent;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.LOOP;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.node.Amount;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunningTasksTest {
    private static AgentTestHarness rig;
    private static FakeScheduler scheduler;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        rig = new AgentTestHarness(directory, "--meta", "rack=r1");
        scheduler = rig.scheduler();
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    @Test
    void aTaskGetsItsOwnVariablesExactlyAndNoneOfTheAgents() throws IOException {
        String fields =
                "'Config': {'command': 'env'}, 'Meta': {'my-key': 'v'}, 'Env': {'a.b': '100% grün\\n${meta.rack}/${nope}'}";
        String id = rig.run(batch("", task("main", "", fields)), COMPLETE);

        assertThat(rig.read(id, "alloc/logs/main.stdout.0"))
                .contains(
                        "a.b=100% grün\nr1/${nope}\n",
                        "NOMAD_ALLOC_ID=" + id, "NOMAD_META_my_key=v", "NOMAD_META_MY_KEY=v", "PATH=")
                .contains("NOMAD_TASK_DIR=" + rig.file(id, "main/local").toRealPath())
                .doesNotContain("STEPPE_", "JAVA_HOME");
    }

    @Test
    void aFailingTaskIsRestartedUntilItsAttemptsRunOut() throws IOException {
        String id =
                rig.run(batch("'RestartPolicy': {'Attempts': 2, 'Delay': 1000000}", task("echo try; exit 3")), FAILED);

        assertThat(rig.read(id, "alloc/logs/main.stdout.0")).isEqualTo("try\n".repeat(3));
        assertThat(rig.state(id, "main").restarts()).isEqualTo(2);
        assertThat(rig.events(id, "main")).endsWith("Terminated", "Not Restarting");
    }

    @Test
    void aMissingCommandFailsAtOnceAndIsNamed() {
        String id = rig.run(
                batch("'RestartPolicy': {'Attempts': 3}", task("main", "", "'Config': {'command': 'no-such-thing'}")),
                FAILED);

        assertThat(rig.state(id, "main").events())
                .anyMatch(event -> event.type().equals("Driver Failure")
                        && event.displayMessage().contains("no-such-thing"));
        assertThat(rig.state(id, "main").restarts()).isZero();
    }

    @Test
    void deathBySignalIsToldFromAnExitCode() {
        String id = rig.run(batch("", task("kill -TERM $$")), FAILED);

        assertThat(rig.state(id, "main").events()).anyMatch(event -> event.exitCode() == 143 && event.signal() == 15);
    }

    @Test
    void stoppingEndsEvenAChildThatMadeItselfADaemon() {
        String id = rig.run(service("", task("(env -i setsid sh -c 'echo $$; exec sleep 600' &); " + IDLE)), RUNNING);
        String daemon = rig.output(id, "\n");
        assertThat(AgentTestHarness.isAlive(daemon)).isTrue();

        scheduler.stop(id);
        scheduler.await(id, COMPLETE);

        assertThat(AgentTestHarness.isAlive(daemon)).isFalse();
        assertThat(rig.state(id, "main").failed()).isFalse();
    }

    @Test
    void aTaskThatIgnoresItsKillSignalIsKilledAfterTheTimeout() {
        String fields = "'KillSignal': 'SIGUSR1', 'KillTimeout': 500000000";
        String id = rig.run(service("", task("main", "trap '' USR1; echo ready; " + LOOP, fields)), RUNNING);
        rig.output(id, "ready");

        scheduler.stop(id);
        scheduler.await(id, COMPLETE);

        assertThat(rig.state(id, "main").events()).anyMatch(event -> event.signal() == 9);
    }

    @Test
    void interruptedBatchWorkIsNoSuccessEvenIfItExitsWithZero() {
        String id = rig.run(batch("", task("trap 'exit 0' INT; echo ready; " + LOOP)), RUNNING);
        rig.output(id, "ready");

        scheduler.stop(id);
        scheduler.await(id, COMPLETE);

        assertThat(rig.state(id, "main").failed()).isTrue();
        assertThat(rig.events(id, "main")).endsWith("Killing", "Terminated", "Killed");
    }

    @Test
    void batchWorkThatFinishesDuringItsShutdownDelayIsASuccess() throws IOException {
        String script = "until [ -e local/go ]; do sleep 0.05; done";
        String id = rig.run(batch("", task("main", script, "'ShutdownDelay': 600000000000")), RUNNING);
        scheduler.stop(id);
        until(() -> rig.events(id, "main"), events -> events.contains("Waiting for shutdown delay"));

        Files.createFile(rig.file(id, "main/local/go"));
        scheduler.await(id, COMPLETE);

        assertThat(rig.state(id, "main").failed()).isFalse();
    }

    @Test
    void aShutdownDelayCanBeWaivedWhileItRuns() {
        String id = rig.run(service("'ShutdownDelay': 600000000000", task(IDLE)), RUNNING);
        scheduler.stop(id);
        until(() -> rig.events(id, "main"), events -> events.contains("Waiting for shutdown delay"));

        scheduler.put(scheduler.get(id).withNoShutdownDelay(true));

        scheduler.await(id, COMPLETE);
    }

    @Test
    void tasksRunInTheOrderOfTheirLifecycleAndAgainWhenAllAreRestarted() throws IOException {
        String note = "echo $NOMAD_TASK_NAME >> ../alloc/order; ";
        String id = rig.run(
                service(
                        "",
                        task("after", note, "'Lifecycle': {'Hook': 'poststop'}"),
                        task(note + IDLE),
                        task("before", "sleep 0.2; " + note, "'Lifecycle': {'Hook': 'prestart'}")),
                RUNNING);
        until(() -> rig.read(id, "alloc/order"), "before\nmain\n"::equals);

        rig.agent().bean(AllocationManager.class).require(id).restartAllTasks("for the test");
        until(() -> rig.read(id, "alloc/order"), "before\nmain\n".repeat(2)::equals);
        scheduler.stop(id);
        scheduler.await(id, COMPLETE);

        assertThat(rig.read(id, "alloc/order")).isEqualTo("before\nmain\nbefore\nmain\nafter\n");
    }

    @Test
    void aFailedPrestartTaskKeepsTheMainTaskFromStarting() {
        String id =
                rig.run(service("", task(IDLE), task("before", "false", "'Lifecycle': {'Hook': 'prestart'}")), FAILED);

        assertThat(rig.events(id, "main")).contains("Sibling Task Failed").doesNotContain("Started");
    }

    @Test
    void sidecarsAndFollowersEndWithTheLeaderAndAreNoFailure() {
        String id = rig.run(
                batch(
                        "",
                        task("main", "until [ -e ../alloc/up ]; do sleep 0.05; done", "'Leader': true"),
                        task("follower", "touch ../alloc/up; " + IDLE, ""),
                        task("proxy", IDLE, "'Lifecycle': {'Hook': 'prestart', 'Sidecar': true}")),
                COMPLETE);

        assertThat(scheduler.report(id).taskStates().values()).noneMatch(TaskState::failed);
        assertThat(rig.events(id, "follower")).contains("Leader Task Dead");
        assertThat(rig.state(id, "proxy").finishedAt())
                .isAfter(rig.state(id, "follower").finishedAt());
    }

    @Test
    void aNewcomerWaitsForAStoppingAllocationThatHoldsItsPort() throws IOException {
        List<Grant.Port> port = List.of(new Grant.Port("http", 23456, 0, "127.0.0.1", ""));
        UnaryOperator<Assignment> onPort =
                it -> it.withGrant(new Grant(Amount.ZERO, it.grant().tasks(), port));
        String lingers = "trap '' INT; echo ready; until [ -e local/go ]; do sleep 0.05; done";
        String old = rig.run(onPort.apply(service("", task("main", lingers, "'KillTimeout': 600000000000"))), RUNNING);
        rig.output(old, "ready");

        String next = scheduler.put(
                scheduler.get(old).withDesiredStatus(DesiredStatus.STOP), onPort.apply(service("", task(IDLE))));
        scheduler.await(next, report -> report.taskStates().toString().contains("Waiting for allocation"));
        Files.createFile(rig.file(old, "main/local/go"));
        scheduler.await(next, RUNNING);

        assertThat(rig.state(next, "main").startedAt())
                .isAfter(rig.state(old, "main").finishedAt());
    }

    @Test
    void aStickyDiskPassesToTheReplacement() {
        String sticky = "'EphemeralDisk': {'Sticky': true}";
        String script =
                "echo x >> ../alloc/data/seen; echo y >> local/seen; cat ../alloc/data/seen local/seen; " + IDLE;
        String old = rig.run(service(sticky, task(script)), RUNNING);
        rig.output(old, "y");

        String next = scheduler.put(
                scheduler.get(old).withDesiredStatus(DesiredStatus.STOP),
                service(sticky, task(script)).withPreviousId(old));

        assertThat(rig.output(next, "y\n")).isEqualTo("x\nx\ny\ny\n");
    }

    @Test
    void logsAreRotatedAtLineEndsWithNothingLost() throws IOException {
        String id = rig.run(
                batch("", task("main", "seq 1 590000", "'LogConfig': {'MaxFiles': 2, 'MaxFileSizeMB': 1}")), COMPLETE);

        RotatingLogFiles logs =
                new AllocationDirectory(rig.file(id, "")).task("main").stdout();
        assertThat(logs.numbers()).containsExactly(2L, 3L);
        assertThat(Files.size(logs.file(2))).isLessThanOrEqualTo(1 << 20);
        String all = IntStream.rangeClosed(1, 590_000).mapToObj(n -> n + "\n").collect(Collectors.joining());
        assertThat(all.endsWith(Files.readString(logs.file(2)) + Files.readString(logs.file(3))))
                .isTrue();
    }

    @Test
    void aLineThatIsWrittenInPiecesIsNotCutByRotation() throws IOException {
        String pieces =
                "perl -e '$| = 1; for (1 .. 2500) { print 1 x 10; select undef, undef, undef, 1e-4; print 2 x 990, $/ }'";
        String id =
                rig.run(batch("", task("main", pieces, "'LogConfig': {'MaxFiles': 3, 'MaxFileSizeMB': 1}")), COMPLETE);

        RotatingLogFiles logs =
                new AllocationDirectory(rig.file(id, "")).task("main").stdout();
        List<Long> sizes = List.of(Files.size(logs.file(0)), Files.size(logs.file(1)), Files.size(logs.file(2)));
        assertThat(sizes).allMatch(size -> size % 1001 == 0 && size <= 1 << 20);
        assertThat(sizes.stream().mapToLong(Long::longValue).sum()).isEqualTo(2500 * 1001);
    }

    @Test
    void aPayloadIsWrittenAndADownloadedCommandIsMadeExecutable() {
        Assignment plain =
                batch("", task("main", "", "'Config': {'command': 'bin/go'}, 'DispatchPayload': {'File': 'bin/go'}"));
        String payload =
                Base64.getEncoder().encodeToString("#!/bin/sh\necho dispatched\n".getBytes(StandardCharsets.UTF_8));

        String id = rig.run(plain.withJob(plain.job().withPayload(payload)), COMPLETE);

        assertThat(rig.output(id, "\n")).isEqualTo("dispatched\n");
    }

    @Test
    void aPayloadCannotBeAimedOutsideItsTask() {
        assertThatThrownBy(() -> batch("", task("main", "", "'DispatchPayload': {'File': '../../x'}")))
                .hasMessageContaining("DispatchPayload.File: escapes");
    }

    @Test
    void healthIsJudgedAnewForEachDeployment() {
        String update = "'Update': {'MinHealthyTime': 50000000}";
        String id = scheduler.put(service(update, task(IDLE)).withDeploymentId("one"));
        assertThat(scheduler
                        .await(id, report -> report.health() != null)
                        .health()
                        .healthy())
                .isTrue();

        scheduler.put(scheduler.get(id).withDeploymentId("two"));

        assertThat(scheduler
                        .await(id, report -> report.health().deploymentId().equals("two"))
                        .health()
                        .healthy())
                .isTrue();
        assertThat(rig.events(id, "main")).containsOnlyOnce("Started");
    }

    @Test
    void aTaskThatKeepsRestartingIsUnhealthyAtTheDeadline() {
        String group =
                "'Update': {'MinHealthyTime': 900000000, 'HealthyDeadline': 1000000000}, 'RestartPolicy': {'Attempts': 1, 'Delay': 600000000000}";
        String id = scheduler.put(service(group, task("true")).withDeploymentId("one"));

        assertThat(scheduler
                        .await(id, report -> report.health() != null)
                        .health()
                        .healthy())
                .isFalse();
        assertThat(rig.events(id, "main")).contains("Alloc Unhealthy");
    }

    @Test
    void aFailureIsUnhealthyUnlessHealthIsManual() {
        String judged = rig.run(service("", task("false")).withDeploymentId("one"), FAILED);
        String manual = rig.run(
                service("'Update': {'HealthCheck': 'manual'}", task("false")).withDeploymentId("one"), FAILED);

        assertThat(scheduler.report(judged).health().healthy()).isFalse();
        assertThat(scheduler.report(manual).health()).isNull();
    }

    @Test
    void withoutADeploymentHealthGoesByTheMigrateBlock() {
        String id = scheduler.put(service("'Migrate': {'MinHealthyTime': 1000000}", task(IDLE)));

        assertThat(scheduler.await(id, report -> report.health() != null).health())
                .extracting(Health::healthy, Health::deploymentId)
                .containsExactly(true, "");
    }

    @Test
    void anAllocationThatTheSchedulerHasCollectedIsStoppedAndRemoved() {
        String id = rig.run(service("", task("echo $$; " + IDLE)), RUNNING);
        String pid = rig.output(id, "\n");

        scheduler.collect(id);

        until(() -> Files.exists(rig.file(id, "")), exists -> !exists);
        assertThat(AgentTestHarness.isAlive(pid)).isFalse();
    }

    @Test
    void aTaskDoesNotOutliveASupervisorThatIsKilled() {
        String id = rig.run(service("", task("sleep 600 & echo $PPID $!; wait")), RUNNING);
        String[] pids = rig.output(id, "\n").strip().split(" ", 2);

        ProcessHandle.of(Long.parseLong(pids[0])).orElseThrow().destroyForcibly();

        scheduler.await(id, FAILED);
        until(() -> AgentTestHarness.isAlive(pids[1]), alive -> !alive);
    }
}
