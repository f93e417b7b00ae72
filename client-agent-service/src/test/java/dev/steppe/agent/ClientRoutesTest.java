package dev.steppe.agent;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.LOOP;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.ExecTestClient;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.trust.AgentTicketSigner;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class ClientRoutesTest {
    private static AgentTestHarness rig;
    private static Path outside;
    private static String files;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        outside = Files.writeString(directory.resolve("outside"), "classified");
        rig = new AgentTestHarness(directory.resolve("data"), "--meta", "rack=r1");
        String script = """
                echo classified > secrets/key; printf 0123456789 > local/digits; mkfifo local/pipe; cd local
                ln -s digits inside; ln -s %s absolute; ln -s ../../../../../outside relative; ln -s ../secrets hidden
                ln -s loop loop; ln -s %s ../../alloc/logs/main.stderr.1; seq 1 400000
                """.formatted(outside, outside);
        files = rig.run(batch("", task("main", script, "'LogConfig': {'MaxFileSizeMB': 1}")), COMPLETE);
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    @Test
    void aRequestNeedsAFreshTicketForItself() throws IOException {
        String target = "/v1/client/fs/cat/" + files + "?path=main/local/digits";
        List<String> wrong = List.of(
                "nonsense",
                AgentTestHarness.ticket("GET", target + "2"),
                AgentTestHarness.ticket("PUT", target),
                AgentTicketSigner.forNode("the cluster secret", "another").issue("GET", target, Instant.now()),
                FakeScheduler.TICKETS.issue("GET", target, Instant.now().minusSeconds(600)));

        assertThat(rig.get(target)).isEqualTo("200 0123456789");
        assertThat(rig.send(InternalHttpRequest.get(target))).startsWith("403 Permission denied");
        for (String ticket : wrong) {
            assertThat(rig.send(InternalHttpRequest.get(target).header(AgentTicketSigner.HEADER, ticket)))
                    .startsWith("403 Permission denied");
        }
    }

    @Test
    void aTokenThatTheSchedulerAllowsStandsInForATicketOnlyToRead() throws IOException {
        String read = "/v1/client/fs/cat/" + files + "?path=main/local/digits";
        String allocation = "/v1/client/allocation/" + files;

        assertThat(withToken("GET", read, FakeScheduler.READER_TOKEN)).isEqualTo("200 0123456789");
        assertThat(withToken("GET", read, "another")).startsWith("403 Permission denied");
        assertThat(withToken("GET", allocation + "/gc", FakeScheduler.READER_TOKEN))
                .startsWith("403 ");
        assertThat(withToken("PUT", allocation + "/restart", FakeScheduler.READER_TOKEN))
                .startsWith("403 ");
    }

    private static String withToken(String method, String target, String token) throws IOException {
        return rig.send(
                InternalHttpRequest.of(method, target).header(CallerTokenAndAddressHeaders.TOKEN_HEADER, token));
    }

    @ParameterizedTest
    @CsvSource({
        "cat, main/local/inside, 200 0123456789",
        "readat, /main/local/digits&offset=3&limit=4, 200 3456",
        "stat, main/local/digits, 200 .*\"Size\":10.*",
        "ls, /, 200 .*\"alloc\".\"IsDir\":true.*",
        "cat, main/secrets/key, 403 .*secrets.*",
        "cat, main/local/../secrets/key, 403 .*secrets.*",
        "cat, main/local/hidden/key, 403 .*secrets.*",
        "stream, main/local/hidden/key, 403 .*secrets.*",
        "ls, main/secrets, 403 .*secrets.*",
        "cat, main/local/absolute, 403 .*escapes.*",
        "stat, main/local/relative, 403 .*escapes.*",
        "ls, .., 403 .*escapes.*",
        "cat, main/local/loop, 400 .*symbolic links",
        "cat, main/local/pipe, 400 .*not a regular file",
        "ls, main/local/pipe, 400 .*not a directory",
        "cat, main/local, 400 .*is a directory",
        "cat, a%00b, 400 .*invalid path.*",
        "readat, main/local/digits&offset=-1, 400 .*negative.*",
        "cat, main/local/nothing, 404 .*no such file.*"
    })
    void filesAreServedOnlyFromInsideAndNeverFromSecrets(String route, String path, String expected)
            throws IOException {
        assertThat(rig.get("/v1/client/fs/" + route + "/" + files + "?path=" + path))
                .matches(expected);
    }

    @Test
    void logsAreReadAcrossRotatedFilesFromEitherEnd() throws IOException {
        String logs = "/v1/client/fs/logs/" + files + "?task=main&plain=true&type=";
        String all = IntStream.rangeClosed(1, 400_000).mapToObj(n -> n + "\n").collect(Collectors.joining());

        assertThat(rig.get(logs + "stdout").equals("200 " + all)).isTrue();
        assertThat(rig.get(logs + "stdout&origin=end&offset=1500000")
                        .equals("200 " + all.substring(all.length() - 1_500_000)))
                .isTrue();
        assertThat(rig.get(logs + "stderr")).startsWith("403 ");
        assertThat(rig.get(logs + "both")).startsWith("400 ");
    }

    @Test
    void followingALogCarriesOnIntoTheNextFile() throws IOException {
        String script =
                "echo first; until [ -e local/go ]; do sleep 0.05; done; head -c 1500000 /dev/zero; echo last; " + IDLE;
        String id = rig.run(service("", task("main", script, "'LogConfig': {'MaxFileSizeMB': 1}")), RUNNING);
        String target = "/v1/client/fs/logs/" + id + "?task=main&type=stdout&plain=true&follow=true";

        try (InternalHttpResponse reply = rig.open(InternalHttpRequest.get(target)
                .header(AgentTicketSigner.HEADER, AgentTestHarness.ticket("GET", target)))) {
            assertThat(reply.body().readNBytes(6))
                    .asString(StandardCharsets.UTF_8)
                    .isEqualTo("first\n");
            Files.createFile(rig.file(id, "main/local/go"));
            assertThat(reply.body().readNBytes(1_500_000)).isEqualTo(new byte[1_500_000]);
            assertThat(reply.body().readNBytes(5))
                    .asString(StandardCharsets.UTF_8)
                    .isEqualTo("last\n");
        }
    }

    @Test
    @Timeout(60)
    void followingALogEndsWithItsTask() throws IOException {
        String id = rig.run(
                TestAssignments.batch("", task("echo first; until [ -e local/go ]; do sleep 0.05; done; echo last")),
                RUNNING);
        String target = "/v1/client/fs/logs/" + id + "?task=main&type=stdout&plain=true&follow=true";

        try (InternalHttpResponse reply = rig.open(InternalHttpRequest.get(target)
                .header(AgentTicketSigner.HEADER, AgentTestHarness.ticket("GET", target)))) {
            Files.createFile(rig.file(id, "main/local/go"));
            assertThat(reply.body()).hasContent("first\nlast\n");
        }
        assertThat(rig.get(target)).isEqualTo("200 first\nlast\n");
    }

    @Test
    void aTaskIsSignalledMeasuredAndRestartedWithNoAttemptUsed() throws IOException {
        String id = rig.run(service("", task("trap 'echo reloaded' HUP; trap exit INT; echo boot; " + LOOP)), RUNNING);
        String route = "/v1/client/allocation/" + id;
        rig.output(id, "boot");

        assertThat(rig.call("PUT", route + "/signal", "{'Signal': 'HUP'}"))
                .startsWith("400 ")
                .contains("SIGHUP");
        assertThat(rig.call("PUT", route + "/signal", "{'Signal': 'SIGHUP', 'Task': 'ghost'}"))
                .startsWith("404 ");
        assertThat(rig.call("PUT", route + "/signal", "{'Signal': 'sighup'}")).startsWith("200 ");
        rig.output(id, "reloaded");
        assertThat(rig.get(route + "/stats")).containsPattern("\"main\".*\"RSS\":[1-9]");
        assertThat(rig.get(route + "/gc")).startsWith("409 ");
        assertThat(rig.call("PUT", route + "/restart", "")).startsWith("200 ");

        rig.output(id, "boot\nreloaded\nboot\n");
    }

    @Test
    void anEndedAllocationCannotBeRestartedButCanBeCollected() throws IOException {
        String id = rig.run(batch("", task("true")), COMPLETE);

        assertThat(rig.call("PUT", "/v1/client/allocation/" + id + "/restart", "{'AllTasks': true}"))
                .startsWith("409 ");
        assertThat(rig.get("/v1/client/allocation/" + id + "/gc")).startsWith("200 ");
        assertThat(rig.get("/v1/client/fs/ls/" + id)).startsWith("404 ").contains("collected");
    }

    @Test
    void theHostIsMeasured() throws IOException {
        assertThat(rig.get("/v1/client/stats")).containsPattern("\"Memory\":\\{\"Total\":[1-9].*\"CPU\":\"cpu0\"");
    }

    @Test
    void metadataIsRegisteredAndOutlastsTheAgent() throws IOException {
        assertThat(rig.call("POST", "/v1/client/metadata", "{'Meta': {'a/b': 'c'}}"))
                .startsWith("400 ");
        assertThat(rig.call("POST", "/v1/client/metadata", "{'Meta': {'zone': 'z', 'rack': null}}"))
                .startsWith("200 ");
        until(() -> rig.scheduler().registrations().getLast().node().meta(), Map.of("zone", "z")::equals);

        rig.leave();
        rig.start();

        assertThat(rig.get("/v1/client/metadata")).isEqualTo("""
                200 {"Meta":{"zone":"z"},"Dynamic":{"rack":null,"zone":"z"},"Static":{"rack":"r1"}}""");
    }

    @Test
    void execCarriesInputOutputEnvironmentAndExitCode() throws Exception {
        String id = rig.run(service("", task("main", IDLE, "'Env': {'COLOUR': 'teal'}")), RUNNING);

        try (ExecTestClient command = new ExecTestClient(rig, id, false, "echo $(cat) $COLOUR; exit 5")) {
            command.type("hello");
            command.send("'stdin': {'close': true}");

            assertThat(command.await("\n")).isEqualTo("hello teal\n");
            assertThat(command.awaitExit()).isEqualTo(5);
        }
    }

    @Test
    void execOnATerminalIsResizedAndEndsWhenItsClientGoes() throws Exception {
        String id = rig.run(service("", task(IDLE)), RUNNING);
        String pid;

        try (ExecTestClient shell = new ExecTestClient(rig, id, true, "echo $$; read go; stty size; " + IDLE)) {
            pid = shell.await("\n");
            shell.send("'tty_size': {'height': 33, 'width': 111}");
            shell.type("\n");
            shell.await("33 111");
        }

        until(() -> AgentTestHarness.isAlive(pid), alive -> !alive);
    }
}
