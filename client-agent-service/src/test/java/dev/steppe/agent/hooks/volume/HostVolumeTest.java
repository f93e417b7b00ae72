package dev.steppe.agent.hooks.volume;

import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostVolumeTest {
    private static final String ONE_WRITER =
            "'Volumes': {'v': {'Type': 'host', 'Source': 'data', 'AccessMode': 'single-node-writer'}}";

    @Test
    void theNextWriterOfAnAgentsOwnVolumeWaitsUntilTheLastHasExited(@TempDir Path home) throws IOException {
        try (AgentTestHarness rig = new AgentTestHarness(home.resolve("agent"), "--host-volume", "data=" + home)) {
            FakeScheduler scheduler = rig.scheduler();
            String lingers = "trap '' INT; echo ready; until [ -e local/go ]; do sleep 0.05; done";
            String old = rig.run(
                    service(ONE_WRITER, task("main", lingers, "'KillTimeout': 600000000000")), ClientStatus.RUNNING);
            rig.output(old, "ready");

            String next = scheduler.put(
                    scheduler.get(old).withDesiredStatus(DesiredStatus.STOP),
                    service(ONE_WRITER, task(IDLE)).withIndex(7));
            scheduler.await(next, report -> report.taskStates().toString().contains("Waiting for allocation"));
            Files.createFile(rig.file(old, "main/local/go"));
            scheduler.await(next, ClientStatus.RUNNING);

            assertThat(rig.state(next, "main").startedAt())
                    .isAfter(rig.state(old, "main").finishedAt());
        }
    }

    @Test
    void aDirectoryIsTakenOverAsItIsAndItsDeletionFollowsNoLink(@TempDir Path home) throws IOException {
        HostVolumeDirectories directories = new HostVolumeDirectories(home.resolve("volumes"));
        VolumeSpec volume = VolumeSpec.ofPlugin("").withNamespace("default").withId("data");
        Path made = directories.create(volume.withParameters(Map.of("mode", "0751")));
        Path outside =
                Files.createFile(Files.createDirectory(home.resolve("outside")).resolve("kept"));
        Path link = Files.createSymbolicLink(made.resolve("link"), home.resolve("outside"));

        assertThat(directories.create(volume)).isEqualTo(made);
        assertThat(link).isSymbolicLink();
        assertThat((int) Files.getAttribute(made, "unix:mode") & 0777).isEqualTo(0751);
        assertThatThrownBy(() -> directories.delete(volume.withHostPath(home.toString())))
                .hasMessageContaining("is not the directory of");
        assertThatThrownBy(() -> directories.create(volume.withId("..")))
                .hasMessageContaining("cannot name a directory");

        directories.delete(volume.withHostPath(made.toString()));
        assertThat(made).doesNotExist();
        assertThat(outside).exists();
    }
}
