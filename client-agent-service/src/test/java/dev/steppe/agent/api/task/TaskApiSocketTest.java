package dev.steppe.agent.api.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** The socket from inside a sandbox and a container, as a user who is not root. */
class TaskApiSocketTest {
    /** Prints the answer to a call without a token, whenever local/ask appears. */
    private static final String ASK = """
            touch local/ask
            while sleep 0.05; do
              [ -e local/ask ] && perl -MIO::Socket::UNIX -e '
                $s = IO::Socket::UNIX->new(Peer => "secrets/api.sock") or exit 1;
                print $s "GET /v1/services HTTP/1.0\\r\\n\\r\\n";
                print "$> ", (<$s>)[-1], "\\n"' && rm local/ask
            done
            """;

    @TempDir
    Path home;

    @Test
    void aSandboxReachesItUnderOneAgentAndTheNext() throws IOException {
        askTwice(TestAssignments.task(ASK).put("Driver", "exec"));
    }

    @Test
    @Tag("docker")
    void aContainerReachesItUnderOneAgentAndTheNext() throws IOException {
        ObjectNode task = TestAssignments.task("cd /; " + ASK)
                .put("Driver", "docker")
                .put("User", "999")
                .put("KillTimeout", 1);
        task.withObjectProperty("Config").put("image", "eclipse-temurin:25-jre");
        askTwice(task);
    }

    private void askTwice(ObjectNode task) throws IOException {
        try (AgentTestHarness node = new AgentTestHarness(home)) {
            var drivers =
                    node.agent().bean(LocalNodeDescription.class).current().drivers();
            assumeTrue(
                    drivers.get(task.path("Driver").asString()).healthy() || System.getenv("CI") != null,
                    "the driver does not work here");
            String id = node.run(TestAssignments.service("", task), ClientStatus.RUNNING);
            String answer = node.output(id, "the task API always needs a token");
            FakeScheduler.until(() -> Files.exists(node.file(id, "main/local/ask")), asking -> !asking);

            node.leave();
            node.start();
            Files.createFile(node.file(id, "main/local/ask"));

            assertThat(node.output(id, answer + answer)).doesNotStartWith("0 ");
            node.scheduler().stop(id);
            node.scheduler().await(id, ClientStatus.COMPLETE);
        }
    }
}
