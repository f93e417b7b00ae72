package dev.steppe.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.ProcessSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launcher in a small checkout of its own, where a script stands in for Maven and another for Java. */
class LauncherTest {
    private static final String MAVEN = """
            #!/bin/sh
            mkdir building || echo overlap >> builds
            echo build >> builds
            [ ! -f broken ] || { rmdir building; exit 1; }
            for module in dev-cluster cli client-agent-service; do
              mkdir -p $module/target
              cp cli/src/main/Source $module/target/$module-1.jar
              echo "$PWD/library.jar" > $module/target/classpath
            done
            rmdir building
            """;

    /** Prints its process ID, its arguments, and what is in a jar of its class path. */
    private static final String JAVA = """
            #!/bin/sh
            echo "pid $$"
            for arg; do
              echo "arg <$arg>"
              case $arg in *.path.jar) cat "${arg%/*}/cli-1.jar" ;; esac
            done
            """;

    private final ProcessSandbox sandbox = new ProcessSandbox();
    private final Path checkout = sandbox.path("a checkout");

    @BeforeEach
    void layOutACheckout() throws IOException {
        for (String file : List.of("steppe", "scripts/toolchain.sh", "scripts/jvm.sh", "scripts/shipping.sh")) {
            Files.createDirectories(checkout.resolve(file).getParent());
            Files.copy(ProcessSandbox.ROOT.resolve(file), checkout.resolve(file), StandardCopyOption.COPY_ATTRIBUTES);
        }
        write("mvnw", MAVEN);
        write("jdk/bin/java", JAVA);
        write("jdk/bin/jar", "#!/bin/sh\ntouch \"$3\"\n");
        write("jdk/release", "JAVA_VERSION=\"25.0.1\"");
        for (String file : List.of("jdk/bin/javac", "pom.xml", "cli/pom.xml", "library.jar", "cli/src/main/Other")) {
            write(file, "");
        }
        write("cli/src/main/Source", "first edition");
    }

    @AfterEach
    void close() throws IOException {
        sandbox.close();
    }

    @ParameterizedTest
    @CsvSource({
        "dev, dev.steppe.dev.DevApplication>",
        "scheduler, dev.steppe.scheduler.SchedulerApplication>",
        "gateway, dev.steppe.gateway.GatewayApplication>",
        "agent, dev.steppe.agent.AgentApplication>",
        "job, dev.steppe.cli.Main>\\narg <job>"
    })
    void itBecomesTheJvmAndPassesArgumentsOnUntouched(String command, String main) {
        LaunchedProcess launched = launch(command, "two words", "*", "");

        assertThat(launched.awaitExit()).isZero();
        assertThat(launched.output())
                .contains("pid " + launched.pid() + "\n")
                .endsWith(main.translateEscapes() + "\narg <two words>\narg <*>\narg <>\n");
    }

    @Test
    void launchesAtTheSameTimeShareOneBuild() throws IOException {
        List<LaunchedProcess> all =
                Stream.generate(() -> launch("dev")).limit(6).toList();

        assertThat(all).allMatch(it -> it.awaitExit() == 0 && it.output().contains("first edition"));
        assertThat(builds()).containsExactly("build");
    }

    @Test
    void itBuildsAgainOnlyWhenASourceHasChangedOrGone() throws IOException {
        launch("dev").awaitExit();
        launch("dev").awaitExit();
        assertThat(builds()).hasSize(1);

        write("cli/src/main/Source", "second edition");
        LaunchedProcess afterTheEdit = launch("dev");
        afterTheEdit.awaitExit();
        assertThat(afterTheEdit.output()).contains("second edition");

        Files.delete(checkout.resolve("cli/src/main/Other"));
        launch("dev").awaitExit();
        assertThat(builds()).hasSize(3);
    }

    @Test
    void aFailedBuildRunsNothingOldAndIsTriedAgain() throws IOException {
        launch("dev").awaitExit();
        write("cli/src/main/Source", "second edition");
        write("broken", "");

        LaunchedProcess failed = launch("dev");
        assertThat(failed.awaitExit()).isOne();
        assertThat(failed.output()).contains("the build failed").doesNotContain("edition");

        Files.delete(checkout.resolve("broken"));
        assertThat(launch("dev").awaitOutput("edition")).contains("second edition");
    }

    @Test
    void theWrapperRefusesAMavenWithTheWrongChecksum() throws IOException {
        String version = Files.readAllLines(ProcessSandbox.ROOT.resolve("mvnw")).stream()
                .filter(line -> line.startsWith("PINNED="))
                .findFirst()
                .orElseThrow()
                .substring("PINNED=".length());
        write("repository/org/apache/maven/apache-maven/%1$s/apache-maven-%1$s-bin.tar.gz".formatted(version), "junk");
        write("old/mvn", "#!/bin/sh\necho Apache Maven 3.5.0\n");

        LaunchedProcess wrapper = sandbox.run(
                Map.of(
                        "PATH", checkout.resolve("old") + ":" + System.getenv("PATH"),
                        "XDG_CACHE_HOME", sandbox.path("cache").toString(),
                        "JAVA_HOME", checkout.resolve("jdk").toString(),
                        "MVNW_REPOURL", checkout.resolve("repository").toUri().toString()),
                ProcessSandbox.ROOT.resolve("mvnw"),
                "--version");

        assertThat(wrapper.awaitExit()).isOne();
        assertThat(wrapper.output()).contains("does not have the expected checksum");
    }

    private LaunchedProcess launch(Object... args) {
        return sandbox.run(
                Map.of("JAVA_HOME", checkout.resolve("jdk").toString()),
                Stream.concat(Stream.of(checkout.resolve("steppe")), Stream.of(args))
                        .toArray());
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds"));
    }

    private void write(String name, String text) throws IOException {
        Path file = checkout.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
}
