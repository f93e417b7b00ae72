package dev.steppe.agent.hooks.network;

import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.model.allocation.ClientStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs no plug-in and no root. system-tests/network has the rest. */
class GroupNetworkHookTest {
    private static final String BRIDGE = "'Networks': [{'Mode': 'bridge'}]";

    @TempDir
    Path directory;

    @Test
    void aGroupThatBeganOnTheHostsNetworkIsAdoptedAndRestartsThere() throws IOException {
        try (AgentTestHarness rig = new AgentTestHarness(directory.resolve("data"), "--cni-path", "/nowhere")) {
            rig.leave();
            DirectoryOperations.delete(directory.resolve("data"));
            rig.scheduler().setFeatureVersion(1);
            rig.start();
            String id =
                    rig.run(service(BRIDGE, task("readlink /proc/self/ns/net; exec sleep 600")), ClientStatus.RUNNING);
            String own = Files.readSymbolicLink(Path.of("/proc/self/ns/net")) + "\n";
            rig.output(id, own);

            rig.leave();
            rig.scheduler().setFeatureVersion(2);
            rig.start();
            String fresh = rig.run(service(BRIDGE, task("exec sleep 600")).withIndex(1), ClientStatus.FAILED);
            assertThat(rig.state(fresh, "main").events().toString()).contains("is not in --cni-path");

            assertThat(rig.state(id, "main").restarts()).isZero();
            assertThat(rig.call("POST", "/v1/client/allocation/" + id + "/restart", "{}"))
                    .startsWith("200");
            rig.output(id, own + own);
        }
    }

    @Test
    void aSubnetMustBeANetworkOfItsFamily() {
        for (String subnet :
                List.of("172.26.64.1/20", "172.26.64.0", "10.0.0.0/31", "fd00::/64", "10.0.0.0/-1", "lan")) {
            assertThatThrownBy(() -> new NetworkSettings(List.of(), directory, "nomad", subnet, ""))
                    .hasMessageContaining("--bridge-subnet");
        }
    }
}
