package dev.steppe.agent.hooks.artifact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Artifact;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against SeaweedFS, whose {@code weed} must be on the path. Curl signs the uploads. */
@Timeout(300)
class S3ArtifactTest {
    private static final String KEYS = "aws_access_key_id=ada&aws_access_key_secret=hunter2";

    private static Process weed;
    private static String store;
    private static Path home;

    private TaskDirectory task;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        assumeTrue(HostProgramRunner.find("weed").isPresent() || System.getenv("CI") != null, "needs SeaweedFS");
        home = directory;
        Files.writeString(home.resolve("s3.json"), """
                {"identities": [
                  {"name": "ada", "credentials": [{"accessKey": "ada", "secretKey": "hunter2"}], "actions": ["Admin", "Read", "List", "Write"]},
                  {"name": "bo", "credentials": [{"accessKey": "bo", "secretKey": "reader"}], "actions": ["Read"]},
                  {"name": "anonymous", "actions": ["Read:open"]}]}""");
        List<String> command =
                new ArrayList<>(List.of(("weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.config=s3.json "
                                + "-master.telemetry=false -master.volumeSizeLimitMB=8 -volume.max=50 -volume.minFreeSpace=0 -s3.port.iceberg=0 "
                                + "-filer.localSocket=filer.sock -s3.localSocket=s3.sock")
                        .split(" ", -1)));
        int port = 0;
        for (String part : List.of("master", "volume", "filer", "s3")) {
            command.add("-" + part + ".port.grpc=" + freePort());
            port = freePort();
            command.add("-" + part + ".port=" + port);
        }
        store = "http://127.0.0.1:" + port;
        weed = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("log").toFile())
                .start();
        for (String path : List.of(
                "shop", "open", "open/f", "shop/app/bin/run", "shop/app/a%20b%2B%C3%A9", "shop/apple", "shop/SUMS")) {
            String body = path.endsWith("SUMS")
                    ? DigestUtils.sha256Hex("shop/apple") + "  apple"
                    : path.contains("/") ? path : "";
            await().atMost(Duration.ofMinutes(2))
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(300))
                    .until(() -> put(path, body));
        }
    }

    @AfterAll
    static void stop() throws InterruptedException {
        if (weed != null) {
            weed.destroyForcibly().waitFor();
        }
    }

    @BeforeEach
    void createTask(@TempDir Path root) throws IOException {
        AllocationDirectory allocation = new AllocationDirectory(root.resolve("allocation"));
        allocation.create(List.of("main"));
        task = allocation.task("main");
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static boolean put(String path, String body) throws Exception {
        return new ProcessBuilder(
                                "curl",
                                "-sf",
                                "--noproxy",
                                "*",
                                "--aws-sigv4",
                                "aws:amz:us-east-1:s3",
                                "-u",
                                "ada:hunter2",
                                "-H",
                                "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                                "-H",
                                "Content-Type: text/plain",
                                "-X",
                                "PUT",
                                "-d",
                                body,
                                store + "/" + path)
                        .start()
                        .waitFor()
                == 0;
    }

    private void fetch(String path) throws Exception {
        Map<String, String> fields = Map.of("GetterSource", "s3::" + store + "/" + path, "RelativeDest", "local/");
        new ArtifactFetcher(new ArtifactSettings(1, 200, Duration.ofMinutes(1)), Map.of())
                .fetch(
                        JsonInput.read(Json.bytes(fields), Artifact.class),
                        new TaskEnvironment(Map.of(), Map.of()),
                        task);
    }

    @Test
    void fetchesAnObjectWithKeysThatCannotListOrWithNone() throws Exception {
        fetch("shop/apple?aws_access_key_id=bo&aws_access_key_secret=reader&region=eu-north-1");
        fetch("open/f");
        assertThat(task.local().resolve("apple")).hasContent("shop/apple");
        assertThat(task.local().resolve("f")).hasContent("open/f");
    }

    @Test
    void fetchesAPrefixAsADirectory() throws Exception {
        fetch("shop/app?" + KEYS);
        assertThat(task.local().toFile().list()).hasSize(2);
        assertThat(task.local().resolve("bin/run")).hasContent("shop/app/bin/run");
        assertThat(task.local().resolve("a b+é")).hasContent("shop/app/a%20b%2B%C3%A9");
    }

    @Test
    void readsAChecksumFileOfTheSameStoreWithTheSameKeys() throws Exception {
        fetch("shop/apple?" + KEYS + "&checksum=file:s3::" + store + "/shop/SUMS");
        assertThat(task.local().resolve("apple")).hasContent("shop/apple");
    }

    @ParameterizedTest
    @CsvSource({
        "shop/apple, 403; if the bucket is private",
        "shop/apple?" + KEYS + "x, 403; check the keys",
        "shop/pear?" + KEYS + ", 404",
        "shop/pear/?" + KEYS + ", no object under"
    })
    void saysWhyItFailedAndShowsNoKey(String path, String cause) {
        assertThatThrownBy(() -> fetch(path)).hasMessageContaining(cause).hasMessageNotContaining("hunter2");
        assertThat(task.local()).isEmptyDirectory();
    }
}
