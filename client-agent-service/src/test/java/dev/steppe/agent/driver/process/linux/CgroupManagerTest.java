package dev.steppe.agent.driver.process.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.driver.TaskUsageSample;
import dev.steppe.model.allocation.Grant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CgroupManagerTest {
    @ParameterizedTest
    @CsvSource({
        "system.slice/steppe-agent.service/agent, system.slice/steppe-agent.service",
        "system.slice/steppe-agent.service, ''",
        "user.slice/user-0.slice/user@0.service/init.scope, ''",
        "'', ''"
    })
    void onVersionTwoOneDirectoryInTheDelegatedTreeHoldsAllLimits(String own, String base, @TempDir Path mount)
            throws IOException {
        Files.createFile(mount.resolve("cgroup.controllers"));
        Files.createDirectories(mount.resolve(own));
        CgroupManager cgroups =
                new CgroupManager(mount, Files.writeString(mount.resolve("own"), "0::/" + own + "\n"), 500);
        Grant.TaskShare share = new Grant.TaskShare(1024, 64, 128, List.of(2, 3));

        cgroups.create("run", share);

        Path run = mount.resolve(base).resolve("steppe.slice/run");
        assertThat(cgroups.directories("run", share)).containsExactly(run);
        assertThat(Files.exists(mount.resolve("cgroup.subtree_control"))).isEqualTo(base.isEmpty());
        assertThat(run.resolveSibling("cgroup.subtree_control")).hasContent("+memory +cpu +pids +cpuset");
        assertThat(run.resolve("pids.max")).hasContent("500");
        assertThat(run.resolve("memory.max")).hasContent(String.valueOf(128 << 20));
        assertThat(run.resolve("memory.low")).hasContent(String.valueOf(64 << 20));
        assertThat(run.resolve("cpu.weight")).hasContent("39");
        assertThat(run.resolve("cpuset.cpus")).hasContent("2,3");
    }

    @Test
    void onVersionTwoUsageIsWhatTheCgroupCounts(@TempDir Path run) throws IOException {
        Files.writeString(run.resolve("memory.stat"), "anon 4096\nfile 8192\nanon_thp 0\n");
        Files.writeString(run.resolve("memory.swap.current"), "12288\n");
        Files.writeString(run.resolve("cpu.stat"), "usage_usec 3000\nuser_usec 1000\nsystem_usec 2000\n");

        assertThat(CgroupUsageReader.of(List.of(run), () -> TaskUsageSample.NONE))
                .isEqualTo(new TaskUsageSample(4096, 8192, 12288, Duration.ofMillis(1), Duration.ofMillis(2)));
    }

    /** The first two are as the first release's supervisor wrote them, which had no idle process. */
    @ParameterizedTest
    @CsvSource({
        "137 0, false, false, true",
        "1 0, false, false, false",
        "137 0, true, false, false",
        "137 9, true, false, false",
        "137 9, true, true, true"
    })
    void anExitIsReadInBothItsForms(
            String exit, boolean idleProcess, boolean oomFile, boolean outOfMemory, @TempDir Path path)
            throws IOException {
        TaskSupervisorControlDirectory run = new TaskSupervisorControlDirectory(path);
        run.recordCgroups(List.of(path));
        Files.writeString(path.resolve("memory.events"), "oom 1\noom_kill 1\n");
        Files.writeString(path.resolve("exit"), exit);
        if (oomFile) {
            Files.createFile(path.resolve("oom"));
        }
        if (idleProcess) {
            Files.writeString(path.resolve("sandbox"), "1");
        }

        assertThat(run.exit().orElseThrow().outOfMemory()).isEqualTo(outOfMemory);
    }

    @Test
    void aMachineWithoutCgroupsIsToldApart(@TempDir Path mount) {
        CgroupManager cgroups = new CgroupManager(mount, mount.resolve("unused"), 0);

        assertThatThrownBy(() -> cgroups.create("run", new Grant.TaskShare(100, 64, 0, List.of())))
                .hasMessageContaining("not mounted");
    }
}
