package dev.steppe.agent.node.plugin;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.PluginJars;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

@Timeout(120)
class PluginDriverLoaderTest {
    private static final String DRIVERS = """
            import dev.steppe.driver.*;
            import dev.steppe.model.job.DriverSchema;
            import dev.steppe.model.node.Node;
            import java.util.*;
            public class Faulty implements TaskDriver {
                public String name() { return "faulty"; }
                public DriverSchema.Isolation isolation() { return DriverSchema.Isolation.FILES; }
                public List<DriverSchema.Key> configKeys() { return List.of(DriverSchema.Key.optional("size", DriverSchema.ValueType.INTEGER)); }
                public Node.Driver fingerprint() {
                    boolean seesSpring = Thread.currentThread().getContextClassLoader().getResource("org/springframework/core") != null;
                    return new Node.Driver(true, true, "Healthy", Map.of("driver.faulty.sees_spring", "" + seesSpring));
                }
                public RunningTask start(TaskLaunchRequest launch) { return new Absent().run; }
                public Optional<RunningTask> adopt(TaskLaunchRequest launch) { return Optional.empty(); }
                public void cleanUp(TaskLaunchRequest launch) {}
                static class Absent { RunningTask run; }
                public static class Impostor extends Faulty { public String name() { return "docker"; } }
                public static class Escaping extends Faulty { public String name() { return "../up"; } }
                public static class Forger extends Faulty {
                    public String name() { return "forger"; }
                    public Node.Driver fingerprint() { return new Node.Driver(true, true, "", Map.of("kernel.name", "other")); }
                }
                public static class Throwing extends Faulty {
                    public String name() { return "throwing"; }
                    public Node.Driver fingerprint() { throw new AssertionError("out of order"); }
                }
            }""";

    @TempDir
    static Path classes;

    @TempDir
    Path home;

    @BeforeAll
    static void compile() throws Exception {
        PluginJars.compile(classes, "Faulty", DRIVERS, "-cp", PluginJars.classPath());
        Files.delete(classes.resolve("Faulty$Absent.class"));
    }

    @Test
    void aNodePublishesItsPluginsAndTheirFaultsStayTheirOwn() throws IOException {
        Path plugins = Files.createDirectory(home.resolve("plugins"));
        PluginJars.pack(classes, plugins.resolve("a.JAR"), "Faulty", "Faulty$Forger", "Faulty$Throwing");
        Files.writeString(plugins.resolve("nomad-driver-podman"), "a program");
        Files.writeString(plugins.resolve("._a.jar"), "what a Mac leaves");

        try (AgentTestHarness rig = new AgentTestHarness(home.resolve("data"), "--plugin-dir", plugins.toString())) {
            Node node = until(rig.scheduler()::registrations, all -> !all.isEmpty())
                    .getFirst()
                    .node();

            assertThat(node.drivers().get("faulty").schema().keys())
                    .containsExactly(DriverSchema.Key.optional("size", DriverSchema.ValueType.INTEGER));
            assertThat(node.attributes())
                    .containsEntry("driver.faulty.sees_spring", "false")
                    .containsEntry("kernel.name", "linux");
            assertThat(node.drivers().get("forger").healthy()).isFalse();
            assertThat(node.drivers().get("throwing").healthDescription()).contains("out of order");
            assertThat(failureOf(rig, "'Config': {'size': 1}")).contains("NoClassDefFoundError");
            assertThat(failureOf(rig, "'Config': {'size': '${NOMAD_TASK_NAME}'}"))
                    .contains("size: must be a whole number");
            assertThat(failureOf(rig, "'Config': {}, 'User': 'nobody'")).contains("cannot run a task as another user");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Faulty$Impostor | is that of a built-in driver
            Faulty$Escaping | must be a letter
            Faulty          | is taken; remove one of the two jars
            Missing         | Provider Missing not found
            ''              | has no driver; name its class in META-INF/services
            """)
    void aJarThatCannotBeUsedIsNamedWithItsFault(String driver, String fault) throws IOException {
        PluginJars.pack(classes, home.resolve("a.jar"), "Faulty");
        PluginJars.pack(classes, home.resolve("b.jar"), driver);

        assertThatThrownBy(() -> load(home))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll("b.jar", fault);
    }

    @Test
    void aDamagedOrUnprotectedOrMissingFileIsRefused() throws IOException {
        Path jar = Files.writeString(home.resolve("a.jar"), "<html>404</html>");

        assertThatThrownBy(() -> load(home)).hasMessageContainingAll("a.jar", "cannot be loaded");
        Files.setAttribute(jar, "unix:mode", 0666);
        assertThatThrownBy(() -> load(home)).hasMessageContaining("chmod o-w");
        assertThatThrownBy(() -> load(home.resolve("typo"))).hasMessageContaining("is not a directory");
    }

    private void load(Path plugins) throws IOException {
        new PluginDriverLoader(plugins, home.resolve("states"));
    }

    private static String failureOf(AgentTestHarness rig, String fields) {
        ObjectNode task = TestAssignments.task("main", "", "'Driver': 'faulty', " + fields);
        return rig.scheduler()
                .report(rig.run(TestAssignments.batch("", task), ClientStatus.FAILED))
                .toString();
    }
}
