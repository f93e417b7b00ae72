package dev.steppe.agent.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.Operator;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeFingerprinterTest {
    @TempDir
    Path directory;

    @Test
    void aCpuOfUnknownFrequencyStillHasCapacity() {
        assertThat(HostHardware.mhz(-1, 2_400_000_000L)).isEqualTo(2_400);
        assertThat(HostHardware.mhz(-1, -1)).isPositive();
    }

    @Test
    void theSettingsShapeTheNode() throws IOException {
        Node node = take(Map.of("shelf", directory + ":ro"), Map.of("private", "127.0.0.0/8"), 100, "22");

        assertThat(node.capacity().memoryMb()).isEqualTo(900);
        assertThat(node.hostVolumes().get("shelf")).isEqualTo(new Node.HostVolume("shelf", directory.toString(), true));
        assertThat(node.nodeResources().nodeNetworks().getLast().addresses())
                .containsExactly(new NodeResources.Address("ipv4", "private", "127.0.0.1", ""));
    }

    @Test
    void aNodeMeetsTheConstraintThatNomadAddsForAServiceInConsul() throws IOException {
        Node node = take(Map.of(), Map.of(), 0, "22");

        assertThat(node.attributes().get("consul.version")).matches(Operator.SEMVER.against(">= 1.7.0"));
        assertThat(node.attributes())
                .containsEntry("unique.consul.name", node.name())
                .containsEntry(
                        "cpu.usablecompute", String.valueOf(node.capacity().cpu()));
    }

    @Test
    void settingsThatTheMachineCannotMeetAreRefusedByName() {
        assertThatThrownBy(() -> take(Map.of("shelf", directory + "/missing"), Map.of(), 0, "22"))
                .hasMessageContaining("--host-volume shelf");
        assertThatThrownBy(() -> take(Map.of(), Map.of("private", "no-such-device"), 0, "22"))
                .hasMessageContaining("--host-network");
        assertThatThrownBy(() -> take(Map.of(), Map.of(), 1_001, "22")).hasMessageContaining("reserved");
        assertThatThrownBy(() -> take(Map.of(), Map.of(), 0, "90-80")).hasMessageContaining("--reserved-ports");
        assertThatThrownBy(() -> HostNetworkDetector.find("[nowhere]", Map.of()))
                .hasMessageContaining("--advertise");
    }

    private Node take(Map<String, String> volumes, Map<String, String> networks, long reservedMb, String ports)
            throws IOException {
        var reserved = new NodeSettings.Reserved(0, reservedMb, 0, List.of(), List.of(ports));
        var settings = new NodeSettings(
                List.of(), null, "dc1", "default", "", Map.of(), volumes, networks, 20_000, 32_000, 0, 1_000, reserved);
        return NodeFingerprinter.fingerprint("id", settings, "127.0.0.1", directory);
    }
}
