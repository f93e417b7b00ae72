package dev.steppe.agent.driver.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.internal.driver.ContainerPermission;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.internal.driver.PodmanConfigTranslator;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.node.ObjectNode;

/** An agent judges a mount by where it leads, and {@code steppe check} by its text. They must come to the same. */
class ForeseenMountsTest {
    private static MockDockerEngine engine;
    private static AgentTestHarness rig;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        engine = new MockDockerEngine();
        String podman = engine.asPodman(home.resolve("podman.sock"));
        rig = new AgentTestHarness(
                home.resolve("agent"), "--docker-endpoint", engine.endpoint(), "--podman-endpoint", podman);
    }

    @AfterAll
    static void stop() {
        rig.close();
        engine.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            docker | false | 'volumes': ['local/a:/a', './b:/b', 'named:/c', '../alloc/data:/d', 'a..b:/e']
            docker | true  | 'volumes': ['/srv:/a']
            docker | true  | 'volumes': ['${NOMAD_TASK_DIR}/a:/a']
            docker | true  | 'volumes': ['../alloc/../../a:/a']
            docker | true  | 'volumes': ['named:/a'], 'volume_driver': 'd'
            docker | false | 'mount': [{'type': 'bind', 'source': 'local', 'target': '/a'}, {'type': 'tmpfs', 'target': '/b'}]
            docker | true  | 'mount': [{'type': 'bind', 'source': '/srv', 'target': '/a'}]
            docker | true  | 'mounts': [{'source': 'named', 'target': '/a'}]
            podman | false | 'volumes': ['local/a:/a:ro,Z']
            podman | true  | 'volumes': ['local/a:/a:dev']
            podman | true  | 'volumes': ['/srv:/a']
            podman | true  | 'init': true, 'init_path': '/usr/bin/tini', 'entrypoint': 'a'
            podman | false | 'image': 'oci-archive:/local/a.tar'
            podman | true  | 'image': 'oci-archive:/srv/a.tar'
            """)
    void aMountNeedsTheVolumesSettingExactlyWhenThatWasForeseen(String driver, boolean needed, String config) {
        ObjectNode task = TestAssignments.task("main", "", "").put("Driver", driver);
        task.putObject("Config").put("image", "here:1").setAll(TestAssignments.object(config));
        Map<String, Object> given = Json.MAPPER.convertValue(task.get("Config"), new TypeReference<>() {});
        Map<String, Object> keys = driver.equals("podman") ? PodmanConfigTranslator.translate(given, "") : given;

        // The mock engine starts no container, so every run fails.
        String report = rig.scheduler()
                .report(rig.run(TestAssignments.batch("", task), ClientStatus.FAILED))
                .toString();

        assertThat(report.contains("--" + driver + "-volumes")).as(report).isEqualTo(needed);
        assertThat(ContainerPermission.neededByMounts(new DockerTaskConfig(keys)))
                .hasSize(needed ? 1 : 0);
    }
}
