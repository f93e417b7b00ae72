package dev.steppe.agent.hooks.restart;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.protocol.RestartTurnRequest.Step;
import dev.steppe.model.protocol.RestartTurnRequest.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RollingRestartsTest {
    private static final String QUICK = "'Update': {'MinHealthyTime': 200000000}";
    private static final String SHOW = "cat local/out; ";

    private final List<String> started = new ArrayList<>();
    private AgentTestHarness rig;
    private FakeScheduler scheduler;
    private String name;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        rig = new AgentTestHarness(home);
        scheduler = rig.scheduler();
    }

    @AfterAll
    void stop() {
        rig.close();
    }

    /** A task that is left would be adopted by each later agent. */
    @AfterEach
    void stopTasks() {
        started.forEach(scheduler::stop);
        started.clear();
    }

    @BeforeEach
    void reset() {
        name = "v" + UUID.randomUUID();
        scheduler.setReachable(true);
        scheduler.setTurnVerdict(Verdict.GO);
        set("red");
    }

    private void set(String colour) {
        scheduler.catalog().put(name, Map.of("colour", colour));
    }

    private ObjectNode task(String script) {
        ObjectNode task = TestAssignments.task(script + TestAssignments.IDLE);
        task.putArray("Templates")
                .add(TestAssignments.object("'DestPath': 'local/out', 'Splay': 0")
                        .put(
                                "EmbeddedTmpl",
                                "{{ (nomadVar `%s`).colour }}{{ range nomadService `db-%<s` }}+{{ end }}\n"
                                        .formatted(name)));
        return task;
    }

    private String run(String group, ObjectNode task) {
        String id = rig.run(TestAssignments.service(group, task), ClientStatus.RUNNING);
        started.add(id);
        rig.output(id, "red\n");
        return id;
    }

    private void awaitEvent(String id, String words) {
        scheduler.await(id, report -> report.toString().contains(words));
    }

    private void awaitReport(String id, Step step) {
        until(() -> scheduler.turnSteps(id), steps -> steps.contains(step));
    }

    @Test
    void restartsOnlyInItsTurnAndSignalsGoOnMeanwhile() {
        ObjectNode task = task("trap '' HUP; " + SHOW);
        task.withArray("Templates")
                .add(TestAssignments.object(
                        "'DestPath': 'local/b', 'Splay': 0, 'ChangeMode': 'signal', 'ChangeSignal': 'SIGHUP',"
                                + " 'EmbeddedTmpl': '{{ (nomadVar `" + name + "`).colour }}'"));
        String id = run(QUICK, task);
        scheduler.setTurnVerdict(Verdict.WAIT);
        set("blue");
        awaitEvent(id, "Waiting for its turn");
        awaitEvent(id, "Task being sent signal SIGHUP");
        assertThat(rig.events(id, "main")).doesNotContain("Restart Signaled");

        scheduler.setTurnVerdict(Verdict.GO);
        awaitReport(id, Step.HEALTHY);
        assertThat(rig.output(id, "blue")).isEqualTo("red\nblue\n");
    }

    @Test
    void aNewIdentityTokenRestartsItsTaskInTurnToo() {
        scheduler.setTurnVerdict(Verdict.WAIT);
        String identity = "'Identity': {'Env': true, 'TTL': 2000000000, 'ChangeMode': 'restart'}";
        ObjectNode task = TestAssignments.task("main", TestAssignments.IDLE, identity);
        String id = rig.run(TestAssignments.service(QUICK, task), ClientStatus.RUNNING);

        awaitEvent(id, "Waiting for its turn");
        assertThat(rig.events(id, "main")).doesNotContain("Restart Signaled");
        scheduler.setTurnVerdict(Verdict.GO);

        awaitEvent(id, "Identity[default]: new token acquired");
        scheduler.stop(id);
    }

    @Test
    void aValueThatBreaksTheTemplateOrItsEnvironmentStopsNoTask() throws IOException {
        ObjectNode task = task("echo $COLOUR; ");
        ((ObjectNode) task.withArray("Templates").get(0))
                .put("Envvars", true)
                .put(
                        "EmbeddedTmpl",
                        "{{ $c := (nomadVar `%s`).colour }}{{ if regexMatch $c `` }}{{ end }}COLOUR={{ $c }}"
                                .formatted(name));
        String id = run(QUICK, task);

        set("swordfish(");
        awaitEvent(id, "local/out stays as it is, since its template now fails: line 1: regexMatch");
        set("sword'fish");
        awaitEvent(id, "has an unmatched");
        assertThat(rig.read(id, "main/local/out")).isEqualTo("COLOUR=red");
        set("blue");

        assertThat(rig.output(id, "blue")).isEqualTo("red\nblue\n");
        assertThat(scheduler.report(id).toString()).doesNotContain("sword");
    }

    @Test
    void aChangeThatIsUndoneDuringAHaltRestartsNothing() {
        String id = run(QUICK, task(SHOW));
        scheduler.setTurnVerdict(Verdict.HALTED);
        set("bad");
        awaitEvent(id, "allocation 01234567 did not become healthy");
        set("red");
        scheduler.catalog().awaitWatcher();
        scheduler.setTurnVerdict(Verdict.GO);
        // Another allocation's whole turn is time enough for a restart that was still wanted.
        String reverted = name;
        reset();
        String other = run(QUICK, task(SHOW));
        set("blue");
        awaitReport(other, Step.HEALTHY);

        scheduler.catalog().put(reverted, Map.of("colour", "blue"));
        assertThat(rig.output(id, "blue")).isEqualTo("red\nblue\n");
    }

    @Test
    void aChangeThatIsUndoneWhileTheAgentIsAwayLeavesTheFileToo() {
        String id = run(QUICK, task(SHOW));
        scheduler.setTurnVerdict(Verdict.HALTED);
        set("bad");
        awaitEvent(id, "Not restarting");
        rig.leave();
        set("red");
        rig.start();
        until(() -> rig.read(id, "main/local/out"), "red\n"::equals);
        assertThat(rig.events(id, "main")).doesNotContain("Restart Signaled");
    }

    @Test
    void reportsAFailureAtTheDeadlineAndHealthOnceTheChangeIsMended() {
        String id = run(
                "'Update': {'MinHealthyTime': 500000000, 'HealthyDeadline': 1500000000},"
                        + " 'RestartPolicy': {'Attempts': 500, 'Delay': 100000000, 'Interval': 600000000000}",
                task(SHOW + "grep -q bad local/out && exit 1; "));
        set("bad");
        awaitReport(id, Step.FAILED);
        assertThat(scheduler.turnSteps(id)).doesNotContain(Step.HEALTHY);
        set("blue");
        awaitReport(id, Step.HEALTHY);
    }

    @Test
    void fallsBackToTheSplayWhenNoSchedulerAnswersButNotDuringAHalt() throws IOException {
        String halted = run(QUICK, task(SHOW));
        scheduler.setTurnVerdict(Verdict.HALTED);
        set("bad");
        awaitEvent(halted, "Not restarting");

        ObjectNode task = task(SHOW);
        ((ObjectNode) task.withArray("Templates").get(0)).put("EmbeddedTmpl", "{{ file `local/in` }}");
        task.withArray("Templates")
                .add(TestAssignments.object("'DestPath': 'local/in', 'EmbeddedTmpl': 'red\\n', 'ChangeMode': 'noop'"));
        String id = run(QUICK, task);
        scheduler.setReachable(false);
        Files.writeString(rig.file(id, "main/local/in"), "blue\n");

        rig.output(id, "blue");
        scheduler.setReachable(true);
        awaitEvent(id, "restarts after its splay");
        assertThat(rig.output(halted, "red")).isEqualTo("red\n");
    }

    @Test
    void theGroupsServicesLeaveTheCatalogueUnlessTheCatalogueCausedTheRestart() {
        String id = run(QUICK + ", 'Services': [{'Name': 'front'}]", task(SHOW));
        until(() -> scheduler.catalog().offered(id, ""), entries -> !entries.isEmpty());
        List<Integer> offered = new CopyOnWriteArrayList<>();
        scheduler.catalog().onOffer(offer -> {
            if (offer.allocationId().equals(id) && offer.task().isEmpty()) {
                offered.add(offer.entries().size());
            }
        });
        scheduler.catalog().add("db-" + name, 1, ServiceHealth.PASSING);
        rig.output(id, "red+");
        awaitReport(id, Step.HEALTHY);
        assertThat(offered).doesNotContain(0);

        set("blue");
        rig.output(id, "blue+");
        until(() -> offered, sizes -> sizes.contains(0) && sizes.getLast() == 1);
    }

    @Test
    void aNewAgentReportsOnTheTurnThatTheOldOneTook() {
        String id = run("'Update': {'MinHealthyTime': 2000000000}", task(SHOW));
        set("blue");
        rig.output(id, "blue");
        rig.leave();
        int before = scheduler.turnSteps(id).size();
        rig.start();
        until(() -> scheduler.turnSteps(id), steps -> steps.size() > before && steps.getLast() == Step.HEALTHY);
        assertThat(rig.output(id, "blue")).isEqualTo("red\nblue\n");
    }
}
