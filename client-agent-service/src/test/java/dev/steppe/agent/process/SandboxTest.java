package dev.steppe.agent.process;

import static dev.steppe.agent.testing.Specs.LOOP;
import static dev.steppe.agent.testing.Specs.batch;
import static dev.steppe.agent.testing.Specs.service;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.allocation.Allocations;
import dev.steppe.agent.node.LocalNode;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.Rig;
import dev.steppe.agent.testing.Specs;
import dev.steppe.agent.testing.Terminal;
import dev.steppe.agent.workspace.Directories;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

@Timeout(120)
class SandboxTest {
    private static Rig rig;
    private static Path home;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        home = directory;
        Files.setAttribute(home, "unix:mode", 0755);
        Path volume = Directories.create(home.resolve("volume"), 0777);
        Files.writeString(volume.resolve("greeting"), "hello\n");
        rig = new Rig(home.resolve("data"), "--host-volume", "shelf=" + volume);
        Node.Driver exec = rig.agent().bean(LocalNode.class).current().drivers().get("exec");
        assumeTrue(exec.healthy() || System.getenv("CI") != null, exec.healthDescription());
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    @Test
    void aTaskIsUnprivilegedAndSeesOnlyItsOwnFilesAndProcesses() {
        String script = """
                id -un; echo $$ $NOMAD_TASK_DIR; touch /local/a /alloc/data/b /secrets/c /tmp/d /dev/shm/e && echo writable
                touch /usr/f || echo read-only; test -e %s || echo hidden; grep -c -e 'CapEff:.0*400$' -e 'NoNewPrivs:.1' /proc/self/status
                """.formatted(home);

        String id = rig.run(batch("", exec(script, "")), COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("nobody\n2 /local\nwritable\nread-only\nhidden\n2\n");
        assertThat(rig.file(id, "alloc/data/b")).exists();
    }

    @Test
    void aJobsVariablesReachNoProgramThatRunsAsRoot() {
        String id = rig.run(batch("", exec("true", "'Env': {'LD_SHOW_AUXV': '1'}")), COMPLETE);

        assertThat(rig.output(id, "")).containsPattern("AT_UID: +65534").doesNotContainPattern("AT_UID: +0\n");
    }

    @Test
    void aTaskThatExceedsItsMemoryIsKilledAndSaidToBe() {
        String id = rig.run(
                batch("", exec("exec perl -e '$held = 1 x ($ARGV[0] << 20)' 200", "'Resources': {'MemoryMB': 32}")),
                FAILED);

        assertThat(rig.state(id, "main").events())
                .anyMatch(event -> "true".equals(event.details().get("oom_killed")));
    }

    @Test
    void aTaskIsPinnedToItsCores() {
        Assignment plain = batch("", exec("grep Cpus_allowed_list /proc/self/status", ""));
        Grant pinned = new Grant(Amount.ZERO, Map.of("main", new Grant.TaskShare(100, 64, 0, List.of(0))), List.of());

        assertThat(rig.output(rig.run(plain.withGrant(pinned), COMPLETE), "")).endsWith("\t0\n");
    }

    @Test
    void aHostVolumeIsMountedAsAsked() {
        String volumes = "'Volumes': {'v': {'Name': 'v', 'Type': 'host', 'Source': 'shelf'}}";
        String mounts =
                "'VolumeMounts': [{'Volume': 'v', 'Destination': '/ro', 'ReadOnly': true}, {'Volume': 'v', 'Destination': 'local/rw'}]";

        String id =
                rig.run(batch(volumes, exec("cat /ro/greeting; touch /ro/no; touch /local/rw/yes", mounts)), COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("hello\n");
        assertThat(home.resolve("volume").toFile().list()).containsExactlyInAnyOrder("greeting", "yes");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'User': 'root' | --exec-privileged",
                "'User': 'no-such-user' | no such user",
                "'Config': {'command': 'true', 'pid_mode': 'host'} | --exec-privileged",
                "'Config': {'command': 'true', 'cap_add': ['sys_admin']} | --exec-capabilities",
                "'Config': {'command': 'no-such-thing'} | no-such-thing"
            })
    void whatTheNodeCannotGrantFailsTheTaskByName(String fields, String cause) {
        String id = rig.run(batch("", exec("true", fields)), FAILED);

        assertThat(rig.state(id, "main").events())
                .anyMatch(event -> event.displayMessage().contains(cause));
    }

    @Test
    void anAdoptedTaskTakesCommandsAndSignalsAndLeavesNoCgroup() throws Exception {
        String id = rig.run(
                service("", exec("trap 'echo bye; exit' INT; echo mine > /local/note; echo ready; " + LOOP, "")),
                RUNNING);
        rig.output(id, "ready");
        List<Path> cgroups;
        try (Stream<Path> runs = Files.list(home.resolve("data/runs"))) {
            cgroups = runs.filter(Files::isDirectory)
                    .flatMap(run -> new RunDirectory(run).cgroups().stream())
                    .toList();
        }
        rig.leave();
        rig.start();
        FakeScheduler.until(
                () -> rig.agent()
                        .bean(Allocations.class)
                        .require(id)
                        .task("main")
                        .running(),
                Optional::isPresent);

        try (Terminal command = new Terminal(rig, id, false, "echo $(id -un) $(cat /local/note) $(cat /proc/2/comm)")) {
            assertThat(command.await("\n")).isEqualTo("nobody mine sh\n");
        }
        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("ready\nbye\n");
        assertThat(cgroups).isNotEmpty().noneMatch(Files::exists);
    }

    @Test
    void javaRunsInTheSandbox() {
        String config =
                "'Driver': 'java', 'Resources': {'MemoryMB': 256}, 'Config': {'class': 'Main', 'jvm_options': ['-XshowSettings:properties', '-Dtask=${NOMAD_TASK_NAME}', '-version']}";

        String id = rig.run(batch("", exec("", config)), COMPLETE);

        assertThat(rig.file(id, "alloc/logs/main.stderr.0")).content().contains("task = main", "user.name = nobody");
    }

    @Test
    void rawExecRunsAsTheUserThatTheTaskNames() {
        String id = rig.run(
                batch(
                        "",
                        Specs.task(
                                "main",
                                "touch $NOMAD_TASK_DIR/a && echo $(id -un) $USER $(id -G)",
                                "'User': 'nobody'")),
                COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("nobody nobody 65534\n");
    }

    private static ObjectNode exec(String script, String fields) {
        return Specs.task("main", script, "'Driver': 'exec'").setAll(Specs.object(fields));
    }
}
