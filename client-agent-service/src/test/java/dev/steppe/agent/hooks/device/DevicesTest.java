package dev.steppe.agent.hooks.device;

import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** The cards are links to real device nodes that can be told apart: the first reads as zeros, and the second as empty. */
@Timeout(120)
class DevicesTest {
    private static final String FIRST = "GPU-00000001-aaaa-bbbb-cccc-dddddddddddd";
    private static final String SECOND = "GPU-00000002-aaaa-bbbb-cccc-dddddddddddd";
    private static final String LOOK =
            "echo /dev/nvidia*; head -c 3 /dev/nvidia1 | wc -c; echo $NVIDIA_VISIBLE_DEVICES,$CUDA_VISIBLE_DEVICES";

    private static AgentTestHarness rig;
    private static Path home;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        home = directory;
        Files.setAttribute(home, "unix:mode", 0755);
        Files.copy(
                Path.of("../system-tests/lab/nvidia-smi"),
                home.resolve("nvidia-smi"),
                StandardCopyOption.COPY_ATTRIBUTES);
        Files.createSymbolicLink(home.resolve("nvidia1"), Path.of("/dev/zero"));
        Files.createSymbolicLink(home.resolve("nvidia0"), Path.of("/dev/null"));
        Files.createSymbolicLink(home.resolve("nvidiactl"), Path.of("/dev/null"));
        Files.createSymbolicLink(
                home.resolve("libacme.so.1"), Files.writeString(home.resolve("libacme.so.1.5"), "library\n"));
        Path cdi = Files.createDirectory(home.resolve("cdi"));
        Files.writeString(cdi.resolve("a-broken.json"), "{");
        Files.writeString(
                cdi.resolve("acme.yaml"),
                "\uFEFF" + """
                cdiVersion: 0.6.0
                kind: devices.acme.com/tpu
                annotations: {acme.com/memory: 8 GiB, model: v2}
                devices:
                  - {name: 0, containerEdits: {deviceNodes: [{path: /dev/acme/tpu0, hostPath: /dev/zero}]}}
                  - {name: tpu-a, containerEdits: {deviceNodes: [{path: /dev/acme/tpu0, hostPath: /dev/zero}]}}
                  - {name: tpu-b, containerEdits: {deviceNodes: [{path: /dev/acme/tpu1, hostPath: /dev/null}]}}
                  - {name: all, containerEdits: {env: [EVERY=1]}}
                containerEdits:
                  env: [ACME=a=b]
                  mounts: [{hostPath: HOME/libacme.so.1.5, containerPath: /opt/acme/libacme.so.1.5, options: [ro, bind]}]
                  hooks: [{hookName: createContainer, path: /bin/false}]
                """.replace("HOME", home.toString()).replace("\n", "\r\n"));
        Files.writeString(cdi.resolve("nvidia.json"), """
                {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [
                  {"name": "1", "containerEdits": {"env": ["FROM_CDI=1"], "deviceNodes": [{"path": "/dev/nvidia0", "hostPath": "/dev/null"}]}}]}
                """);
        rig = new AgentTestHarness(
                home.resolve("data"),
                "--nvidia-smi",
                home.resolve("nvidia-smi").toString(),
                "--nvidia-device-dir",
                home.toString(),
                "--cdi-dirs",
                cdi.toString(),
                "--device",
                "acme/fpga/Model X=/dev/full+/dev/random",
                "--device",
                "acme/fpga=/dev/unplugged,acme/fpga=/dev/urandom",
                "--ignored-devices",
                "/dev/urandom",
                "--device-shares",
                "nvidia/gpu=2");
        FakeScheduler.until(
                () -> rig.scheduler().registrations(),
                all -> !all.isEmpty()
                        && !all.getLast().node().nodeResources().devices().isEmpty());
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    @Test
    void eachDeviceIsOfferedOnceWithItsSharesHealthAndAttributes() {
        assertThat(node().capacity().named())
                .isEqualTo(Map.of(
                        "nvidia/gpu[" + FIRST + "]",
                        2L,
                        "nvidia/gpu[" + SECOND + "]",
                        2L,
                        "acme/tpu[tpu-a]",
                        1L,
                        "acme/tpu[tpu-b]",
                        1L,
                        "acme/fpga[/dev/full]",
                        1L));
        List<DeviceGroup> groups = node().nodeResources().devices();
        assertThat(groups).extracting(DeviceGroup::name).containsExactly("Tesla T4", "v2", "Model X", "");
        assertThat(groups.getFirst().attributes().entrySet())
                .extracting(it -> it.getKey() + "=" + it.getValue().text())
                .contains("memory=15360 MiB", "power=70 W", "driver_version=535.104.05", "cores_clock=1590 MHz")
                .noneMatch(it -> it.startsWith("bar1") || it.startsWith("display_state"));
        assertThat(groups.get(1).attributes()).isEqualTo(Map.of("memory", new DeviceAttribute(8L, null, "", "GiB")));
        assertThat(groups.getLast().instances().getFirst().healthDescription())
                .contains("no device node at /dev/unplugged");
    }

    @Test
    void cardsAreUnhealthyWhileTheirDriverFailsAndTheNodeIsOtherwiseUnchanged() throws IOException {
        NodeResources before = node().nodeResources();
        Path broken = Files.createFile(home.resolve("nvidia-smi.broken"));
        try {
            rig.agent().bean(LocalNodeDescription.class).fingerprintDrivers();
            assertThat(node().nodeResources().devices().getFirst().instances())
                    .hasSize(2)
                    .allMatch(it ->
                            !it.healthy() && it.healthDescription().contains("exited with 9: NVIDIA-SMI has failed"));
            String id = rig.run(holding(batch("", task("true")), "nvidia", "gpu", FIRST), ClientStatus.FAILED);
            assertThat(rig.state(id, "main").events())
                    .anyMatch(it -> it.toString().contains("cannot use the device"));
        } finally {
            Files.delete(broken);
            rig.agent().bean(LocalNodeDescription.class).fingerprintDrivers();
        }
        assertThat(node().nodeResources().devices()).isEqualTo(before.devices());
    }

    @Test
    void aSandboxedTaskSeesOnlyItsOwnDevices() {
        Node.Driver exec = node().drivers().get("exec");
        assumeTrue(exec.healthy() || System.getenv("CI") != null, exec.healthDescription());
        checkIsolation(script -> task(script).put("Driver", "exec"));
    }

    @Test
    @Tag("docker")
    void aContainerSeesOnlyItsOwnDevices() {
        checkIsolation(script -> {
            ObjectNode task = task(script).put("Driver", "docker");
            task.withObjectProperty("Config").put("image", "busybox:1");
            return task;
        });
    }

    @Test
    void aTaskOnTheHostIsToldWhichCardIsItsOwnWhateverItsJobSays() {
        ObjectNode task = task(
                "main",
                "echo $CUDA_VISIBLE_DEVICES $STEPPE_DEVICE_IDS $FROM_CDI",
                "'Env': {'CUDA_VISIBLE_DEVICES': '0,1'}");

        assertThat(outputOf(holding(batch("", task), "nvidia", "gpu", SECOND)))
                .isEqualTo(SECOND + " " + SECOND + " 1\n");
    }

    @Test
    void aShareIsNotUsedUntilItsLastHolderHasEnded() throws IOException {
        Path release = home.resolve("release");
        String slow = "trap 'until [ -e %s ]; do sleep 0.05; done; exit' INT; echo ready; ".formatted(release)
                + TestAssignments.LOOP;
        String leaving = rig.run(
                holding(service("", task("main", slow, "'KillTimeout': 30000000000")), "nvidia", "gpu", FIRST)
                        .withIndex(1),
                ClientStatus.RUNNING);
        rig.output(leaving, "ready");
        assertThat(outputOf(holding(batch("", task("echo beside")), "nvidia", "gpu", FIRST)
                        .withIndex(2)))
                .isEqualTo("beside\n");

        rig.scheduler().stop(leaving);
        String next = rig.scheduler()
                .put(holding(batch("", task("test -e " + release)), "nvidia", "gpu", FIRST)
                        .withIndex(3));
        rig.run(batch("", task("sleep 0.3")).withIndex(4), ClientStatus.COMPLETE);
        Files.createFile(release);

        rig.scheduler().await(next, ClientStatus.COMPLETE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        /dev/fpga0                  | 1      | --device takes
        acme/fpga=fpga0             | 1      | --device takes
        a/b=/dev/x;a/b=/dev/x+/dev/y | 1     | one path twice
        a/b=/dev/x                  | 0      | --device-shares takes
        a/b=/dev/x                  | a/b=   | --device-shares takes
        a/b=/dev/x                  | 1001   | --device-shares takes
        """)
    void aMistakenSettingStopsTheAgent(String devices, String shares, String message) {
        assertThatThrownBy(() -> new DeviceSettings(
                        List.of(devices.split(";")), List.of(shares), List.of(), List.of(), "", home))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(message);
    }

    private static void checkIsolation(Function<String, ObjectNode> task) {
        assertThat(outputOf(holding(batch("", task.apply(LOOK)), "nvidia", "gpu", FIRST)))
                .isEqualTo("/dev/nvidia1 /dev/nvidiactl\n3\n" + FIRST + "," + FIRST + "\n");
        ObjectNode greedy = task.apply(LOOK);
        greedy.putObject("Env").put("NVIDIA_VISIBLE_DEVICES", "all");
        assertThat(outputOf(batch("", greedy))).isEqualTo("/dev/nvidia*\n0\nvoid,\n");

        Assignment tpu = holding(
                batch(
                        "",
                        task.apply(
                                "echo /dev/acme/* $ACME; head -c 2 /dev/acme/tpu0 | wc -c; cat /opt/acme/libacme.so.1")),
                "acme",
                "tpu",
                "tpu-a");
        assertThat(outputOf(tpu)).isEqualTo("/dev/acme/tpu0 a=b\n2\nlibrary\n");
        assertThat(rig.events(tpu.id(), "main")).contains("Devices");
    }

    private static String outputOf(Assignment assignment) {
        return rig.output(rig.run(assignment, ClientStatus.COMPLETE), "\n");
    }

    private static Assignment holding(Assignment assignment, String vendor, String type, String id) {
        Grant.TaskShare share =
                new Grant.TaskShare(100, 64, 0, List.of(), List.of(new DeviceGrant(vendor, type, "", List.of(id))));
        Amount total = Amount.ofNamed(Map.of(DeviceGroup.resourceName(vendor, type, id), 1L));
        return assignment.withGrant(new Grant(total, Map.of("main", share), List.of()));
    }

    private static Node node() {
        return rig.agent().bean(LocalNodeDescription.class).current();
    }
}
