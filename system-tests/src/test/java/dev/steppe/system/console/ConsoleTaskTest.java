package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** Logs, files and the terminal. */
class ConsoleTaskTest extends ConsoleFixture {
    @Test
    void aLogKeepsABurstAndItsPlaceWhileItsTabIsHidden() throws IOException {
        Path feed = Files.writeString(sandbox.path("burst"), "start\n");
        api.register(TestJobs.service("chatty", 1, "exec tail -f " + feed));
        JsonNode allocation = running("chatty");
        browser.open(pageOf(allocation) + "?tab=logs");
        browser.awaitText("#log", "start");

        append(feed, ("x".repeat(99) + "\n").repeat(7_000) + "after the burst\n");
        Waits.until("the burst", () -> logText().endsWith("after the burst\n"));
        assertThat(logText()).hasSize(500_000);

        String firstOnScreen = "const log = document.querySelector('#log'); return log.scrollHeight - log.scrollTop";
        browser.run("document.querySelector('#log').scrollTop = 50000");
        browser.hidden(() -> append(feed, "y".repeat(99) + "\n"));
        Waits.until(
                "the line written meanwhile", () -> logText().endsWith("after the burst\n" + "y".repeat(99) + "\n"));
        assertThat(logText()).hasSize(500_000);
        assertThat((Number) browser.run(firstOnScreen))
                .satisfies(below -> assertThat(below.longValue()).isGreaterThan(40_000));
    }

    @Test
    void filesRecoverFromAnOutageAndOneTaskRestartsAlone() {
        run(job("pair", "", task("main", IDLE, "") + task("other", IDLE, "")));
        JsonNode allocation = running("pair");
        browser.block("*/v1/client/fs/*");
        browser.open(pageOf(allocation) + "?tab=files");
        browser.awaitText("#files", "could not be loaded");
        browser.block();
        browser.awaitText("#files", "alloc/");

        browser.follow("Tasks");
        browser.awaitText("#task-1 .badge", "running");
        browser.pressAndConfirm("Restart task");

        browser.awaitText("#task-0", "restarted 1×");
        assertThat(browser.text("#task-1")).doesNotContain("restarted");
    }

    @Test
    void aTerminalTakesInputAndAJobsActionRunsOnlyWhenAskedTo() {
        Path marker = sandbox.path("acted");
        String action =
                "action \"mark\" {\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"touch %s; exit 4\"]\n}".formatted(marker);
        run(job("shelled", "", task("main", IDLE, action)));
        browser.open(pageOf(running("shelled")) + "?tab=terminal");
        browser.press("Run");
        browser.awaitText("#exec .badge", "connected");
        browser.type("exit $((6 * 7))", Keys.ENTER);
        browser.awaitText("#exec", "exited with code 42");

        browser.follow("shelled");
        browser.press("Open");
        browser.awaitText("#exec", "Run");
        assertThat(marker).doesNotExist();
        browser.press("Run");
        browser.awaitText("#exec", "exited with code 4.");
        assertThat(marker).exists();
    }

    @Test
    void logsAndFilesShowUnderExec() {
        Assumptions.assumeTrue(
                System.getenv("CI") != null || Files.isExecutable(Path.of("/usr/bin/bwrap")), "install bubblewrap");
        assertLogsAndFiles("exec", "");
    }

    @Test
    @Tag("docker")
    void logsAndFilesShowUnderDocker() {
        // Chromium drops its requests whenever a network interface comes or goes.
        assertLogsAndFiles("docker", "image = \"busybox:1\"\nnetwork_mode = \"none\"\n");
    }

    private static void assertLogsAndFiles(String driver, String config) {
        run(job(
                        driver,
                        "",
                        task("main", "echo kept > /local/note; echo from inside; " + IDLE, "kill_timeout = \"100ms\""))
                .replace("raw_exec", driver)
                .replace("command =", config + "command ="));
        browser.open(pageOf(running(driver)) + "?tab=logs");
        browser.awaitText("#log", "from inside");
        List.of("Files", "main/", "local/", "note").forEach(browser::follow);
        browser.awaitText("#files pre", "kept");
    }

    private static String logText() {
        return String.valueOf(browser.run("return document.querySelector('#log').textContent"));
    }

    private static void append(Path file, String text) {
        try {
            Files.writeString(file, text, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
