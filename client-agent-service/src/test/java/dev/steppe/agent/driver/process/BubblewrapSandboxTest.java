package dev.steppe.agent.driver.process;

import static dev.steppe.agent.testing.TestAssignments.LOOP;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.ExecTestClient;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

@Timeout(120)
class BubblewrapSandboxTest {
    private static final String SHELF = "'Volumes': {'v': {'Name': 'v', 'Type': 'host', 'Source': 'shelf'}}";

    private static AgentTestHarness rig;
    private static Path home;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        home = directory;
        Files.setAttribute(home, "unix:mode", 0755);
        Path volume = DirectoryOperations.create(home.resolve("volume"), 0777);
        Files.writeString(volume.resolve("greeting"), "hello\n");
        rig = new AgentTestHarness(home.resolve("data"), "--host-volume", "shelf=" + volume, "--exec-pids-limit", "64");
        Node.Driver exec =
                rig.agent().bean(LocalNodeDescription.class).current().drivers().get("exec");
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

    @ParameterizedTest
    @CsvSource({"exit 3, 3", "exit 137, 137", "kill -9 $$, 137"})
    void aTaskWhoseChildWasKilledForMemoryIsNotSaidToBe(String end, int code) throws Exception {
        // The supervisor looks at the kernel's count between one piece of output and the next.
        String script =
                "perl -e '$held = 1 x ($ARGV[0] << 20)' 200; until [ -e /local/on ]; do echo alive; sleep 0.1; done; "
                        + end;
        String id = rig.run(batch("", exec(script, "'Resources': {'MemoryMB': 32}")), RUNNING);
        rig.output(id, "alive\nalive\n");
        Files.createFile(rig.file(id, "main/local/on"));
        rig.scheduler().await(id, FAILED);

        assertThat(rig.state(id, "main").events())
                .filteredOn(event -> event.exitCode() == code)
                .singleElement()
                .satisfies(event -> assertThat(event.details()).containsEntry("oom_killed", "false"))
                .satisfies(event -> assertThat(event.displayMessage())
                        .contains("another of its processes")
                        .doesNotContain("OOM Killed"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"exec", "raw_exec"})
    void memoryThatForkedWorkersShareCountsOnce(String driver) throws IOException {
        String workers =
                "exec perl -e '$| = 1; $held = 1; $held x= 20 << 20; fork or sleep for 1 .. 5; print 1; sleep'";
        String id = rig.run(service("", exec(workers, "'Driver': '" + driver + "'")), RUNNING);
        rig.output(id, "1");

        assertThat(running(id).usage().residentBytes() >> 20).isBetween(19L, 40L);
        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);
    }

    @Test
    void aTaskCannotHaveMoreProcessesThanTheLimit() {
        String forks =
                "exec perl -e '$n = 1; for (1 .. 100) { defined($pid = fork) or last; $pid or sleep; $n++ } print $n'";

        assertThat(rig.output(rig.run(batch("", exec(forks, "")), COMPLETE), ""))
                .isEqualTo("64");
    }

    @Test
    void aTaskOutlivesASigtermToItsSandboxAndKeepsNoSecretOnDisk() throws IOException {
        String script = "trap 'echo bye; exit' INT; trap 'echo here' HUP; echo ready; " + LOOP;
        String id = rig.run(service("", exec(script, "'Env': {'PASSWORD': 'hunter2'}")), RUNNING);
        rig.output(id, "ready");
        TaskSupervisorControlDirectory run = runOf(id);
        ProcessHandle idle = run.idleProcess().orElseThrow();

        Stream.of(idle, idle.parent().orElseThrow()).forEach(ProcessHandle::destroy);
        running(id).signal("SIGHUP");
        rig.output(id, "here");

        try (Stream<Path> files = Files.list(run.path())) {
            assertThat(files.filter(Files::isRegularFile).map(ProcFilesystemReader::read))
                    .isNotEmpty()
                    .noneMatch(text -> text.contains("hunter2"));
        }
        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);
        assertThat(rig.output(id, "")).isEqualTo("ready\nhere\nbye\n");
    }

    @Test
    void workThatTheLastSigtermOfAShutdownCutShortRunsAgain() throws IOException {
        String script =
                "[ -e /local/cut ] && exec echo done; trap 'touch /local/cut; exit 0' TERM; echo ready; " + LOOP;
        String id = rig.run(batch("", exec(script, "")), RUNNING);
        rig.output(id, "ready");

        ProcFilesystemReader.tree(runOf(id).supervisor().orElseThrow()).forEach(ProcessHandle::destroy);

        rig.scheduler().await(id, COMPLETE);
        assertThat(rig.output(id, "")).isEqualTo("ready\ndone\n");
        assertThat(rig.state(id, "main").restarts()).isZero();
    }

    @Test
    void aTaskAndItsSandboxEndWithTheirSupervisor() throws IOException {
        String id = rig.run(batch("", exec("setsid env -i sleep 600 & echo ready; wait", "")), RUNNING);
        rig.output(id, "ready");
        ProcessHandle supervisor = runOf(id).supervisor().orElseThrow();
        List<String> below =
                supervisor.descendants().map(it -> String.valueOf(it.pid())).toList();

        supervisor.destroyForcibly();

        assertThat(below).hasSize(4);
        FakeScheduler.until(
                () -> below.stream().filter(AgentTestHarness::isAlive).toList(), List::isEmpty);
        rig.scheduler().await(id, FAILED);
    }

    @Test
    void aDriverWhoseTasksWouldFailIsNotOffered(@TempDir Path other) throws IOException {
        try (AgentTestHarness bare = new AgentTestHarness(other.resolve("data"), "--exec-paths", "/etc")) {
            Map<String, Node.Driver> drivers =
                    bare.agent().bean(LocalNodeDescription.class).current().drivers();

            assertThat(List.of(drivers.get("exec"), drivers.get("java"))).allSatisfy(driver -> {
                assertThat(driver.healthy()).isFalse();
                assertThat(driver.healthDescription()).contains("a test task failed", "perl");
            });
            assertThat(drivers.get("raw_exec").healthy()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"exec, busy-user, true", "raw_exec, busy-user, true", "exec, missing, false", "raw_exec, missing, false"
    })
    void whetherAStartIsTriedAgainDependsOnItsCauseAndNotItsWords(String driver, String name, boolean again)
            throws IOException {
        // Linux will not run a file that is open for writing, which passes.
        Path busy =
                Files.copy(Path.of("/bin/true"), home.resolve("volume/busy-user"), StandardCopyOption.REPLACE_EXISTING);
        Files.setAttribute(busy, "unix:mode", 0755);
        boolean sandboxed = driver.equals("exec");
        String fields =
                "'Driver': '%s', 'Config': {'command': '%s/%s'}, 'RestartPolicy': {'Attempts': 1, 'Delay': 1000000, 'Interval': 600000000000, 'Mode': 'fail'}%s"
                        .formatted(
                                driver,
                                sandboxed ? "/shelf" : busy.getParent(),
                                name,
                                sandboxed ? ", 'VolumeMounts': [{'Volume': 'v', 'Destination': '/shelf'}]" : "");
        try (var _ = Files.newOutputStream(busy, StandardOpenOption.APPEND)) {
            String id = rig.run(batch(SHELF, exec("", fields)), FAILED);

            assertThat(rig.state(id, "main").events())
                    .filteredOn(event -> event.type().equals("Driver Failure"))
                    .hasSize(again ? 2 : 1)
                    .allMatch(event -> event.displayMessage().contains("cannot run"));
        } finally {
            Files.delete(busy);
        }
    }

    @Test
    void aTaskIsPinnedToItsCores() {
        Assignment plain = batch("", exec("grep Cpus_allowed_list /proc/self/status", ""));
        Grant pinned = new Grant(Amount.ZERO, Map.of("main", new Grant.TaskShare(100, 64, 0, List.of(0))), List.of());

        assertThat(rig.output(rig.run(plain.withGrant(pinned), COMPLETE), "")).endsWith("\t0\n");
    }

    @Test
    void aHostVolumeIsMountedAsAsked() {
        String mounts =
                "'VolumeMounts': [{'Volume': 'v', 'Destination': '/ro', 'ReadOnly': true}, {'Volume': 'v', 'Destination': 'local/rw'}]";

        String id =
                rig.run(batch(SHELF, exec("cat /ro/greeting; touch /ro/no; touch /local/rw/yes", mounts)), COMPLETE);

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
                "'Config': {'command': 'true', 'ipc_mode': 'host'} | --exec-privileged",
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
        List<Path> cgroups = runOf(id).cgroups();
        rig.leave();
        rig.start();
        FakeScheduler.until(
                () -> rig.agent()
                        .bean(AllocationManager.class)
                        .require(id)
                        .task("main")
                        .running(),
                Optional::isPresent);

        try (ExecTestClient command =
                new ExecTestClient(rig, id, false, "echo $(id -un) $(cat /local/note) $(cat /proc/2/comm)")) {
            assertThat(command.await("\n")).isEqualTo("nobody mine sh\n");
        }
        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("ready\nbye\n");
        assertThat(cgroups).isNotEmpty();
        FakeScheduler.until(() -> cgroups.stream().filter(Files::exists).toList(), List::isEmpty);
    }

    @Test
    void javaRunsInTheSandbox() {
        String config =
                "'Driver': 'java', 'Resources': {'MemoryMB': 256}, 'Config': {'class': 'Main', 'jvm_options': ['-XshowSettings:properties', '-Dtask=${NOMAD_TASK_NAME}', '-version']}";

        String id = rig.run(batch("", exec("", config)), COMPLETE);

        assertThat(rig.file(id, "alloc/logs/main.stderr.0")).content().contains("task = main", "user.name = nobody");
    }

    @Test
    void aTaskStartsInItsWorkDirWithoutTheCapabilitiesThatItDrops() {
        String config =
                "'Config': {'command': 'sh', 'args': ['-c', 'pwd; grep -c CapEff:.0*$ /proc/self/status'], 'work_dir': '/alloc/data', 'cap_drop': ['all']}";

        assertThat(rig.output(rig.run(batch("", exec("", config)), COMPLETE), ""))
                .isEqualTo("/alloc/data\n1\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'jar_path': 'local/app.jar', 'work_dir': '/alloc' | corrupt jarfile | /local/app.jar
            'class': 'Main', 'work_dir': '/alloc' | sun.java.command = Main | user.dir = /alloc
            'class': 'Main', 'class_path': '/local/lib', 'args': ['now'] | sun.java.command = Main now | java.class.path = /local/lib
            """)
    void javaIsToldWhatToRunAndWhere(String config, String first, String second) {
        // The jar is no archive and the class is missing, so the runtime says what it was asked for.
        String fields =
                "'Driver': 'java', 'Resources': {'MemoryMB': 256}, 'Templates': [{'DestPath': 'local/app.jar', 'EmbeddedTmpl': 'x'}],"
                        + " 'Config': {'jvm_options': ['-XshowSettings:properties', '-Xint'], " + config + "}";

        String id = rig.run(batch("", exec("", fields)), FAILED);

        assertThat(rig.file(id, "alloc/logs/main.stderr.0")).content().contains(first, second);
    }

    @Test
    void rawExecRunsAsTheUserThatTheTaskNames() {
        String id = rig.run(
                batch(
                        "",
                        TestAssignments.task(
                                "main",
                                "touch $NOMAD_TASK_DIR/a && echo $(id -un) $USER $(id -G)",
                                "'User': 'nobody'")),
                COMPLETE);

        assertThat(rig.output(id, "")).isEqualTo("nobody nobody 65534\n");
    }

    private static TaskSupervisorControlDirectory runOf(String id) {
        String runId = rig.agent()
                .bean(AllocationManager.class)
                .require(id)
                .task("main")
                .storedState()
                .runId();
        return new TaskSupervisorControlDirectory(home.resolve("data/runs").resolve(runId));
    }

    private static RunningTask running(String id) {
        return rig.agent()
                .bean(AllocationManager.class)
                .require(id)
                .task("main")
                .running()
                .orElseThrow();
    }

    private static ObjectNode exec(String script, String fields) {
        return TestAssignments.task("main", script, "'Driver': 'exec'").setAll(TestAssignments.object(fields));
    }

    @Test
    void templatesUnderEtcAppearAmongTheHostsFilesAndFollowChanges() {
        rig.scheduler().catalog().put("etc", Map.of("value", "old"));
        String templates = Stream.of("etc/shop/a.conf", "etc/shop.conf", "etc/ssl/shop.conf")
                .map(path -> "{'EmbeddedTmpl': '{{ key `etc` }} ', 'ChangeMode': 'noop', 'DestPath': '" + path + "'}")
                .collect(Collectors.joining(",", "'Templates': [", "]"));
        String script = "id -un; ls -d /etc/ssl/certs; touch /etc/x || echo read-only;"
                + " while cat /etc/shop/a.conf /etc/shop.conf /etc/ssl/shop.conf; do echo; sleep 0.1; done";

        String id = rig.run(service("", exec(script, templates)), RUNNING);

        assertThat(rig.output(id, "old old old")).startsWith("nobody\n/etc/ssl/certs\nread-only\n");
        rig.scheduler().catalog().put("etc", Map.of("value", "newer"));
        assertThat(rig.output(id, "newer newer newer")).isNotEmpty();
        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);
    }

    @ParameterizedTest
    @CsvSource({"hosts, would replace the node's own", "ld.so.preload, gives up root"})
    void aTemplateCannotChangeWhatRootReadsInEtc(String name, String cause) {
        // The variable keeps validation from seeing the name.
        String fields = "'Env': {'F': '" + name + "'}, 'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': 'etc/${F}'}]";

        String id = rig.run(batch("", exec("true", fields)), FAILED);

        assertThat(rig.state(id, "main").events().toString()).contains("/etc/" + name, cause);
    }
}
