package dev.steppe.agent.hooks.identity;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.LOOP;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.protocol.IdentityTokenRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdentityHookTest {
    private static AgentTestHarness node;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        node = new AgentTestHarness(home);
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aNamedIdentityIsRenewedBeforeItExpiresAndTheTaskIsTold() {
        String id = node.run(
                service(
                        "",
                        task(
                                "main",
                                "trap 'echo renewed $(cat local/aws.jwt)' HUP; echo first $(cat local/aws.jwt); "
                                        + LOOP,
                                "'Identities': [{'Name': 'aws', 'Audience': ['sts'], 'TTL': 4000000000, 'File': true,"
                                        + " 'Filepath': 'local/aws.jwt', 'ChangeMode': 'signal', 'ChangeSignal': 'SIGHUP'}]"),
                        task(
                                "again",
                                "echo $NOMAD_TOKEN_gcp $(cat secrets/nomad_gcp.jwt) >> local/seen; " + IDLE,
                                "'Identities': [{'Name': 'gcp', 'Audience': ['g'], 'TTL': 4000000000, 'Env': true, 'File': true, 'ChangeMode': 'restart'}]")),
                ClientStatus.RUNNING);

        List<String> printed = node.output(id, "renewed jwt-aws-")
                .lines()
                .map(line -> line.split(" ", -1)[1])
                .toList();
        assertThat(printed.get(1)).isNotEqualTo(printed.getFirst());
        assertThat(until(() -> node.read(id, "again/local/seen").lines().toList(), lines -> lines.size() >= 2))
                .doesNotHaveDuplicates()
                .allMatch(line -> line.matches("jwt-gcp-\\d+ jwt-gcp-\\d+"));
        assertThat(node.scheduler().signed())
                .contains(new IdentityTokenRequest(id, "main", "aws", List.of("sts"), Duration.ofSeconds(4)));
        assertThat(node.scheduler().report(id).toString())
                .contains("Identity[aws]: new token acquired")
                .doesNotContain("jwt-");
        node.scheduler().stop(id);
        node.scheduler().await(id, ClientStatus.COMPLETE);
    }

    @Test
    void aTaskRestartsWithItsTokenUnderANewAgentWhileNoSchedulerAnswers() throws IOException {
        String script = "echo $NOMAD_TOKEN; until rm local/exit 2>/dev/null; do sleep 0.05; done; exit 1";
        String restarts = "'RestartPolicy': {'Attempts': 3, 'Delay': 1000000, 'Interval': 600000000000}";
        String id =
                node.run(service(restarts, task("main", script, "'Identity': {'Env': true}")), ClientStatus.RUNNING);
        String token = node.output(id, "\n");

        node.leave();
        node.start();
        node.run(service("", task(IDLE)), ClientStatus.RUNNING); // so the first allocation is confirmed too
        node.scheduler().setReachable(false);
        try {
            Files.createFile(node.file(id, "main/local/exit"));
            node.output(id, token + token);
        } finally {
            node.scheduler().setReachable(true);
        }

        assertThat(token).startsWith("jwt-default-");
        node.scheduler().await(id, report -> report.toString().contains("Waiting for a new token of identity"));
        try (Stream<Path> files = Files.list(node.file(id, "../..").normalize())) {
            assertThat(files.filter(Files::isRegularFile))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain(token.strip()));
        }
    }

    @Test
    void aTokenWhoseKeyWasLostWithTheClusterIsReplacedWithoutARestart(@TempDir Path home) throws IOException {
        try (AgentTestHarness own = new AgentTestHarness(home)) {
            String id = own.run(service("", task("main", IDLE, "'Identity': {'File': true}")), ClientStatus.RUNNING);

            own.scheduler().startAgain("second");

            until(() -> own.read(id, "main/secrets/nomad_token"), token -> token.startsWith("key-of-second."));
            own.scheduler().await(id, ClientStatus.RUNNING);
            assertThat(own.state(id, "main").restarts()).isZero();
        }
    }

    @Test
    void nothingIsSignedForATaskThatAsksForNoToken() {
        String id = node.run(service("", task("main", IDLE, "'Identity': {}")), ClientStatus.RUNNING);

        assertThat(node.scheduler().signed())
                .noneMatch(request -> request.allocationId().equals(id));
    }
}
