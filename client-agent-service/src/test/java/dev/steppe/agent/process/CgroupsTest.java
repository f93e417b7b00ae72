package dev.steppe.agent.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.Grant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
    @Test
    void onVersionTwoOneDirectoryHoldsAllLimits(@TempDir Path mount) throws IOException {
        Files.createFile(mount.resolve("cgroup.controllers"));
        Cgroups cgroups = new Cgroups(mount, mount.resolve("unused"));
        Grant.TaskShare share = new Grant.TaskShare(1024, 64, 128, List.of(2, 3));

        cgroups.create("run", share);

        Path run = mount.resolve("steppe.slice/run");
        assertThat(cgroups.directories("run", share)).containsExactly(run);
        assertThat(run.resolveSibling("cgroup.subtree_control")).hasContent("+memory +cpu +cpuset");
        assertThat(run.resolve("memory.max")).hasContent(String.valueOf(128 << 20));
        assertThat(run.resolve("memory.low")).hasContent(String.valueOf(64 << 20));
        assertThat(run.resolve("cpu.weight")).hasContent("39");
        assertThat(run.resolve("cpuset.cpus")).hasContent("2,3");
    }

    @Test
    void aMachineWithoutCgroupsIsToldApart(@TempDir Path mount) {
        Cgroups cgroups = new Cgroups(mount, mount.resolve("unused"));

        assertThatThrownBy(() -> cgroups.create("run", new Grant.TaskShare(100, 64, 0, List.of())))
                .hasMessageContaining("not mounted");
    }
}
