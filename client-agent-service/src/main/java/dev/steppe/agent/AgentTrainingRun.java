package dev.steppe.agent;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.StartUpMemory;
import dev.steppe.kit.trust.Secrets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.springframework.util.FileSystemUtils;

/**
 * The training run for the agent's ahead-of-time cache. It ends at the agent's first call to a scheduler: every class in
 * the cache takes memory from the start, so it holds only what an idle agent needs.
 */
public final class AgentTrainingRun {
    private static final int TIMEOUT_MILLIS = 300_000;

    private AgentTrainingRun() {}

    public static void main(String[] args) throws IOException {
        Path directory = Files.createTempDirectory("steppe-training-");
        try (ServerSocket scheduler = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));
                RunningService _ = AgentApplication.SERVICE.start(Map.of(
                        "steppe.schedulers",
                        "http://127.0.0.1:" + scheduler.getLocalPort(),
                        "steppe.join-token",
                        Secrets.random(),
                        "steppe.data-dir",
                        directory.toString(),
                        "steppe.port",
                        "0",
                        "steppe.dns-port",
                        "0",
                        "steppe.consul-port",
                        "0"))) {
            scheduler.setSoTimeout(TIMEOUT_MILLIS);
            scheduler.accept().close();
            StartUpMemory.release();
        } finally {
            FileSystemUtils.deleteRecursively(directory);
        }
        System.exit(0);
    }
}
