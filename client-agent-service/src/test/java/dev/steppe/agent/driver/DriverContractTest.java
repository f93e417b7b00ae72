package dev.steppe.agent.driver;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.node.DriverRegistry;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.PluginJars;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

/**
 * What every driver does, the example plug-in included. Each runs the same program, in shell or in Java. A driver that
 * does not work here is skipped, unless {@code STEPPE_TEST_DRIVERS} names it: then only those named are tested.
 */
@Timeout(180)
class DriverContractTest {
    private static final String SCRIPT = """
            trap 'echo hup' HUP
            trap 'echo asked; [ -n "$DEAF" ] || exit 0' INT TERM
            echo "$GREETING $NOMAD_TASK_DIR $(cat $NOMAD_TASK_DIR/in)"; echo oops >&2; echo shared >$NOMAD_ALLOC_DIR/data/out
            sleep "$MARK" &
            until [ -s $NOMAD_TASK_DIR/exit ]; do sleep 0.05; done
            seq 3; exit $(cat $NOMAD_TASK_DIR/exit)""";

    private static final String PROGRAM = """
            import java.nio.file.*;
            import sun.misc.Signal;
            public class Main {
                public static void main(String[] arguments) throws Exception {
                    Signal.handle(new Signal("HUP"), signal -> System.out.println("hup"));
                    Signal.handle(new Signal("INT"), signal -> {
                        System.out.println("asked");
                        if (System.getenv("DEAF") == null) System.exit(0);
                    });
                    Path own = Path.of(System.getenv("NOMAD_TASK_DIR"));
                    System.out.println(System.getenv("GREETING") + " " + own + " " + Files.readString(own.resolve("in")));
                    System.err.println("oops");
                    Files.writeString(Path.of(System.getenv("NOMAD_ALLOC_DIR"), "data/out"), "shared\\n");
                    new ProcessBuilder("sleep", System.getenv("MARK")).start();
                    while (own.resolve("exit").toFile().length() == 0) Thread.sleep(50);
                    System.out.print("1\\n2\\n3\\n");
                    System.exit(Integer.parseInt(Files.readString(own.resolve("exit"))));
                }
            }""";

    private static final List<String> ALL = List.of("raw_exec", "exec", "java", "docker", "podman", "shell");
    private static final String REQUIRED = System.getenv().getOrDefault("STEPPE_TEST_DRIVERS", "");
    private static final AtomicLong MARKS =
            new AtomicLong(600_000_000L + ProcessHandle.current().pid() * 100);

    private static AgentTestHarness rig;
    private static Path home;

    /** A run whose program has started a child: {@code sleep} with an argument that no other process has. */
    private record Run(String id, String mark) {
        boolean childLives() {
            return ProcessHandle.allProcesses()
                    .anyMatch(it -> ProcFilesystemReader.read(Path.of("/proc/" + it.pid() + "/cmdline"))
                            .equals("sleep\0" + mark + "\0"));
        }
    }

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws Exception {
        home = directory;
        Files.setAttribute(home, "unix:mode", 0755);
        PluginJars.compile(home.resolve("classes"), "Main", PROGRAM, "-source", "11", "-target", "11");
        rig = new AgentTestHarness(
                home.resolve("data"),
                "--plugin-dir",
                PluginJars.buildExample(home.resolve("plugins")).toString(),
                "--host-volume",
                "classes=" + home.resolve("classes"),
                "--docker-endpoint",
                System.getenv().getOrDefault("DOCKER_HOST", "off"),
                "--podman-endpoint",
                System.getenv().getOrDefault("CONTAINER_HOST", "off"));
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    static List<String> drivers() {
        return REQUIRED.isEmpty() ? ALL : List.of(REQUIRED.split(","));
    }

    @ParameterizedTest
    @MethodSource("drivers")
    void aTaskHasItsVariablesAndFilesAndItsOutputAndExitAreReported(String name) throws IOException {
        Run run = start(name, "");
        exit(run, 3);

        rig.scheduler().await(run.id(), ClientStatus.FAILED);
        boolean isolated = driver(name).isolation() != DriverSchema.Isolation.NONE;
        Path local = isolated ? Path.of("/local") : rig.file(run.id(), "main/local");
        assertThat(rig.read(run.id(), "alloc/logs/main.stdout.0")).isEqualTo("hi " + local + " text\n1\n2\n3\n");
        assertThat(rig.read(run.id(), "alloc/logs/main.stderr.0")).isEqualTo("oops\n");
        assertThat(rig.read(run.id(), "alloc/data/out")).isEqualTo("shared\n");
        assertThat(rig.state(run.id(), "main").events()).anyMatch(event -> event.exitCode() == 3);
        until(run::childLives, lives -> !lives);
    }

    @ParameterizedTest
    @MethodSource("drivers")
    void aTaskTakesSignalsAndCommandsAndIsAsWalledOffAsItsDriverSays(String name) throws Exception {
        Run run = start(name, "");
        RunningTask task = running(run);

        task.signal("SIGHUP");
        rig.output(run.id(), "hup");
        assertThat(task.usage().residentBytes()).isPositive();
        try (ExecSession session = task.exec(List.of("sh", "-c", "cat; echo $GREETING >&2; exit 5"), false)) {
            try (OutputStream in = session.stdin()) {
                in.write("typed".getBytes(StandardCharsets.UTF_8));
            }
            assertThat(session.stdout()).hasContent("typed");
            assertThat(session.stderr()).hasContent("hi\n");
            assertThat(session.awaitExitCode()).isEqualTo(5);
        }
        List<String> look =
                List.of("test", "-e", home.resolve("classes/Main.class").toString());
        assertThat(TaskScriptResult.of(task, look, Duration.ofMinutes(1)).exitCode())
                .isEqualTo(driver(name).isolation() == DriverSchema.Isolation.NONE ? 0 : 1);

        rig.scheduler().stop(run.id());
        rig.scheduler().await(run.id(), ClientStatus.COMPLETE);
        assertThat(rig.read(run.id(), "alloc/logs/main.stdout.0")).endsWith("asked\n");
        task.signal("SIGHUP");
        until(run::childLives, lives -> !lives);
    }

    @ParameterizedTest
    @MethodSource("drivers")
    void aTaskThatWillNotStopIsKilledWithAllThatItStarted(String name) {
        Run run = start(name, "1");

        rig.scheduler().stop(run.id());

        rig.scheduler().await(run.id(), ClientStatus.COMPLETE);
        until(run::childLives, lives -> !lives);
    }

    @ParameterizedTest
    @MethodSource("drivers")
    void aRunThatNeverStartedIsNotFoundAndCanBeCleanedUp(String name) throws Exception {
        Assignment assignment = assignment(name, "1", "");
        TaskLaunchRequest launch = TaskLaunchRequest.of(
                "never-0123456789abcdef",
                assignment,
                assignment.group().tasks().getFirst(),
                new TaskEnvironment(Map.of(), Map.of()),
                new AllocationDirectory(home.resolve("never")).task("main"));

        driver(name).cleanUp(launch);
        driver(name).cleanUp(launch);

        assertThat(driver(name).adopt(launch)).isEmpty();
    }

    /** All drivers share each restart of the agent, which is the slow part. */
    @Test
    void aNewAgentAdoptsWhatRunsAndLearnsHowTheRestEndedAndKillsWhatItHasNoRecordOf() throws Exception {
        List<String> names =
                drivers().stream().filter(DriverContractTest::isTested).toList();
        List<Run> going = names.stream().map(name -> start(name, "")).toList();
        List<Run> ending = names.stream().map(name -> start(name, "")).toList();
        rig.leave();
        for (Run run : ending) {
            exit(run, 7);
            until(run::childLives, lives -> !lives);
        }

        rig.start();

        for (Run run : ending) {
            rig.scheduler().await(run.id(), ClientStatus.FAILED);
            assertThat(rig.state(run.id(), "main").events()).anyMatch(event -> event.exitCode() == 7);
            assertThat(rig.read(run.id(), "alloc/logs/main.stdout.0")).matches("hi \\S+ text\n1\n2\n3\n");
        }
        for (Run run : going) {
            running(run).signal("SIGHUP");
            assertThat(rig.output(run.id(), "hup")).matches("hi \\S+ text\nhup\n");
            assertThat(rig.events(run.id(), "main")).containsOnlyOnce("Started");
        }

        rig.leave();
        Stream.concat(going.stream(), ending.stream())
                .forEach(run -> rig.scheduler().collect(run.id()));
        Files.delete(home.resolve("data/agent.db"));
        rig.start();

        going.forEach(run -> until(run::childLives, lives -> !lives));
    }

    private static boolean isTested(String name) {
        return !REQUIRED.isEmpty() || health(name).healthy();
    }

    private static Node.Driver health(String name) {
        return rig.agent().bean(LocalNodeDescription.class).current().drivers().get(name);
    }

    private static TaskDriver driver(String name) {
        return rig.agent().bean(DriverRegistry.class).find(name).orElseThrow();
    }

    private static Run start(String driver, String deaf) {
        String mark = String.valueOf(MARKS.incrementAndGet());
        Run run = new Run(rig.run(assignment(driver, mark, deaf), ClientStatus.RUNNING), mark);
        until(run::childLives, lives -> lives);
        return run;
    }

    private static void exit(Run run, int code) throws IOException {
        Files.writeString(rig.file(run.id(), "main/local/exit"), String.valueOf(code));
    }

    private static RunningTask running(Run run) {
        AllocationManager allocations = rig.agent().bean(AllocationManager.class);
        return until(() -> allocations.require(run.id()).tasks().getFirst().running(), Optional::isPresent)
                .orElseThrow();
    }

    private static Assignment assignment(String driver, String mark, String deaf) {
        assumeTrue(isTested(driver), () -> driver + ": " + health(driver).healthDescription());
        assertThat(health(driver).healthy())
                .as(health(driver).healthDescription())
                .isTrue();
        ObjectNode task = TestAssignments.task(
                        "main",
                        SCRIPT,
                        "'Templates': [{'EmbeddedTmpl': 'text', 'DestPath': 'local/in'}], 'Resources': {'MemoryMB': 256}")
                .put("Driver", driver)
                .put(
                        "KillTimeout",
                        Duration.ofMillis(deaf.isEmpty() ? 30_000 : 200).toNanos());
        ObjectNode variables = task.putObject("Env").put("GREETING", "hi").put("MARK", mark);
        if (!deaf.isEmpty()) {
            variables.put("DEAF", deaf);
        }
        switch (driver) {
            case "docker", "podman" -> task.withObjectProperty("Config").put("image", "busybox:1");
            case "shell" -> task.putObject("Config").put("script", SCRIPT);
            case "java" ->
                task.setAll(TestAssignments.object(
                        "'Config': {'class': 'Main', 'class_path': '/classes', 'jvm_options': ['-Xint', '-XX:+UseSerialGC']},"
                                + " 'VolumeMounts': [{'Volume': 'v', 'Destination': '/classes'}]"));
            default -> {}
        }
        return TestAssignments.batch("'Volumes': {'v': {'Type': 'host', 'Source': 'classes'}}", task);
    }
}
