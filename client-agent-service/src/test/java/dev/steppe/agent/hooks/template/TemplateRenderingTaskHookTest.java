package dev.steppe.agent.hooks.template;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeCatalog;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TemplateRenderingTaskHookTest {
    private AgentTestHarness rig;
    private FakeCatalog cluster;
    private Path outside;
    private String path;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        outside = Files.createDirectory(home.resolve("outside"));
        rig = new AgentTestHarness(home.resolve("agent"));
        cluster = rig.scheduler().catalog();
    }

    @AfterAll
    void stop() {
        rig.close();
    }

    @BeforeEach
    void chooseVariable() {
        path = "v" + UUID.randomUUID();
    }

    private void set(String colour) {
        cluster.put(path, Map.of("colour", colour));
    }

    private ObjectNode task(String script, String before, String fields) {
        ObjectNode task = TestAssignments.task(script);
        task.putArray("Templates")
                .add(TestAssignments.object("'DestPath': 'local/out', 'Splay': 0")
                        .put("EmbeddedTmpl", before + "{{ key \"" + path + "/colour\" }}\n")
                        .setAll(TestAssignments.object(fields)));
        return task;
    }

    private String run(ObjectNode task) {
        return rig.run(TestAssignments.service("", task), ClientStatus.RUNNING);
    }

    private String failureOf(ObjectNode task) {
        return rig.state(
                        rig.run(TestAssignments.batch("", task), ClientStatus.FAILED),
                        task.get("Name").asString())
                .events()
                .toString();
    }

    @Test
    void waitsForItsVariableAndThenRestartsWithEachNewValue() {
        String id = rig.scheduler()
                .put(TestAssignments.service("", task("echo $C; " + TestAssignments.IDLE, "C=", "'Envvars': true")));
        rig.scheduler().await(id, report -> report.toString().contains("Missing: key"));
        assertThat(rig.events(id, "main")).doesNotContain("Started");
        set("red");
        rig.output(id, "red\n");
        set("blue");
        assertThat(rig.output(id, "blue\n")).isEqualTo("red\nblue\n");
    }

    @Test
    void signalsTheTaskOnceTheNewFileIsInPlaceWithItsMode() throws IOException {
        set("red");
        String script = "trap 'cat local/out' HUP; echo ready; " + TestAssignments.LOOP;
        String id = run(task(script, "", "'ChangeMode': 'signal', 'ChangeSignal': 'SIGHUP', 'Perms': '640'"));
        rig.output(id, "ready");
        set("blue");
        assertThat(rig.output(id, "blue")).isEqualTo("ready\nblue\n");
        assertThat(Files.getPosixFilePermissions(rig.file(id, "main/local/out")))
                .isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
    }

    @Test
    void givesTheFileToItsOwner() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root") || System.getenv("CI") != null, "needs root");
        set("red");
        String id = run(task(TestAssignments.IDLE, "", "'Uid': 1234, 'Gid': 77"));
        assertThat(Files.readAttributes(rig.file(id, "main/local/out"), "unix:uid,gid"))
                .isEqualTo(Map.of("uid", 1234, "gid", 77));
    }

    @Test
    void runsAChangeScriptAndFailsTheTaskIfAskedTo() throws IOException {
        set("red");
        String id = run(
                task(
                        TestAssignments.IDLE,
                        "",
                        "'ChangeMode': 'script', 'ChangeScript': {'Command': '/bin/sh', 'Timeout': 60000000000,"
                                + " 'Args': ['-c', 'cat local/out >> local/seen; grep -q blue local/out'], 'FailOnError': true}"));
        set("blue");
        rig.scheduler().await(id, report -> report.toString().contains("successfully ran script"));
        set("green");
        rig.scheduler().await(id, ClientStatus.FAILED);
        assertThat(rig.read(id, "main/local/seen")).isEqualTo("blue\ngreen\n");
    }

    @Test
    void holdsBackChangesUntilTheyAreStill() throws IOException {
        set("red");
        String patient = run(task(TestAssignments.IDLE, "", "'ChangeMode': 'noop', 'Wait': {'Min': 3600000000000}"));
        String brief = run(task(TestAssignments.IDLE, "", "'ChangeMode': 'noop', 'Wait': {'Min': 500000000}"));
        set("blue");
        until(() -> rig.read(brief, "main/local/out"), "blue\n"::equals);
        assertThat(rig.read(patient, "main/local/out")).isEqualTo("red\n");
    }

    @Test
    void aNewAgentRestartsOnlyTheTaskWhoseInputsChangedWhileItWasAway(@TempDir Path home) throws IOException {
        try (AgentTestHarness own = new AgentTestHarness(home)) {
            FakeCatalog catalog = own.scheduler().catalog();
            catalog.put(path, Map.of("colour", "red"));
            String script = "echo $C; echo '# edited' >> local/out; " + TestAssignments.IDLE;
            String id = own.run(
                    TestAssignments.service("", task(script, "T={{ timestamp }}\nC=", "'Envvars': true")),
                    ClientStatus.RUNNING);
            own.output(id, "red");
            own.leave();
            own.start();
            catalog.awaitWatcher();
            assertThat(own.read(id, "main/local/out")).endsWith("# edited\n");
            own.leave();
            catalog.put(path, Map.of("colour", "blue"));
            own.start();
            assertThat(own.output(id, "blue")).isEqualTo("red\nblue\n");
        }
    }

    @Test
    void keepsTheTaskWhileTheSchedulerIsAwayAndCatchesUpAfterwards() {
        set("red");
        String id = run(task(TestAssignments.IDLE, "", "'ChangeMode': 'noop'"));
        rig.scheduler().setReachable(false);
        set("green");
        until(() -> rig.scheduler().refusedLookups(), refused -> refused > 0);
        set("blue");
        rig.scheduler().setReachable(true);
        until(() -> rig.read(id, "main/local/out"), "blue\n"::equals);
        assertThat(rig.events(id, "main")).containsOnlyOnce("Started").doesNotContain("Killing");
    }

    @Test
    void failsTheTaskWithTheFileAndLineOfAMistake() {
        assertThat(failureOf(task("true", "\n{{ mustEnv `NOPE` }}", "")))
                .contains("Template failed: local/out: line 2: mustEnv: \"NOPE\" is not set");
    }

    @Test
    void doesNotFollowALinkThatTheTaskPutsInItsWay() {
        set("red");
        String script = "rm -r local/conf; ln -s " + outside + " local/conf; echo swapped; " + TestAssignments.IDLE;
        String id = run(task(script, "", "'DestPath': 'local/conf/out'"));
        rig.output(id, "swapped");
        set("blue");
        assertThat(rig.scheduler().await(id, ClientStatus.FAILED).toString()).contains("escapes the task's directory");
        assertThat(outside).isEmptyDirectory();
    }

    @Test
    void readsASourceInsideTheAllocationButNotThroughALinkThatLeavesIt(@TempDir Path elsewhere) throws IOException {
        Path secret = Files.writeString(elsewhere.resolve("secret"), "classified");
        for (boolean linked : List.of(false, true)) {
            String make = linked ? "ln -s " + secret + " ../alloc/data/t" : "echo '{{ add 1 2 }}' > ../alloc/data/t";
            String id = rig.run(
                    TestAssignments.batch(
                            "",
                            TestAssignments.task("first", make, "'Lifecycle': {'Hook': 'prestart'}"),
                            TestAssignments.task(
                                    "main",
                                    "cp secrets/out local/out",
                                    "'Templates': [{'SourcePath': '${NOMAD_ALLOC_DIR}/data/t', 'DestPath': '${NOMAD_SECRETS_DIR}/out'}]")),
                    linked ? ClientStatus.FAILED : ClientStatus.COMPLETE);
            assertThat(rig.read(id, "main/local/out")).isEqualTo(linked ? "" : "3\n");
        }
    }

    @Test
    void followsAFileAlongWithAVariableAndOutlivesItsAbsence() throws IOException {
        set("red");
        ObjectNode task = task(TestAssignments.IDLE, "{{ file `local/in` }} ", "'ChangeMode': 'noop'");
        task.withArray("Templates").add(TestAssignments.object("'DestPath': 'local/in', 'EmbeddedTmpl': 'one'"));
        String id = run(task);
        assertThat(rig.read(id, "main/local/out")).isEqualTo("one red\n");
        Files.delete(rig.file(id, "main/local/in"));
        rig.scheduler().await(id, report -> report.toString().split("Missing: file", -1).length > 2);
        Files.writeString(rig.file(id, "main/local/in"), "two");
        until(() -> rig.read(id, "main/local/out"), "two red\n"::equals);
        set("blue");
        until(() -> rig.read(id, "main/local/out"), "two blue\n"::equals);
        assertThat(rig.events(id, "main")).doesNotContain("Killing");
    }

    @ParameterizedTest
    @CsvSource({"true, red", "false, spoiled"})
    void rendersAgainAtARestartOnlyIfAskedToAndThenWithoutTheScheduler(boolean asked, String second)
            throws IOException {
        set("red");
        ObjectNode task = task("cat local/out; echo spoiled > local/out; echo up; " + TestAssignments.IDLE, "", "");
        task.putObject("RestartPolicy").put("RenderTemplates", asked);
        String id = run(task);
        rig.output(id, "up\n");
        rig.scheduler().setReachable(false);
        try {
            assertThat(rig.call("PUT", "/v1/client/allocation/" + id + "/restart", "{}"))
                    .startsWith("200");
            assertThat(rig.output(id, "up\n" + second + "\nup\n")).startsWith("red\n");
        } finally {
            rig.scheduler().setReachable(true);
        }
    }

    @Test
    void saysThatASourceIsNotLookedForOnTheHost() throws IOException {
        Path onHost = Files.writeString(outside.resolveSibling("app.tpl"), "x");
        assertThat(failureOf(TestAssignments.task(
                        "main", "true", "'Templates': [{'SourcePath': '" + onHost + "', 'DestPath': 'a'}]")))
                .contains(onHost + "\" does not exist in the task's directory", "no file of the host");
    }

    @Test
    void aRestartWaitsForItsSplayAndAChangeScriptEndsAtItsTimeout() {
        set("red");
        String patient = run(task(TestAssignments.IDLE, "", "'Splay': 3000000000000000000"));
        String slow = run(
                task(
                        TestAssignments.IDLE,
                        "",
                        "'ChangeMode': 'script', 'ChangeScript': {'Command': 'sleep', 'Args': ['600'], 'Timeout': 500000000, 'FailOnError': true}"));
        set("blue");
        until(() -> rig.read(patient, "main/local/out"), "blue\n"::equals);
        rig.scheduler().await(slow, ClientStatus.FAILED);
        assertThat(rig.events(patient, "main")).endsWith("Started").containsOnlyOnce("Started");
    }

    @Test
    void aChangeWaitsNoLongerThanTheMost() {
        set("red");
        // Validation wants the most to be no less than the least, which would need a stream of changes to tell apart.
        Assignment valid = TestAssignments.service(
                "",
                task(
                        TestAssignments.IDLE,
                        "",
                        "'ChangeMode': 'noop', 'Wait': {'Min': 3600000000000, 'Max': 7200000000000}"));
        String json = Json.MAPPER.writeValueAsString(valid).replace("7200000000000", "1000000");
        String id = rig.run(Json.MAPPER.readValue(json, Assignment.class), ClientStatus.RUNNING);
        set("blue");
        until(() -> rig.read(id, "main/local/out"), "blue\n"::equals);
    }
}
