package dev.steppe.agent.driver.process.linux;

import dev.steppe.driver.TaskUsageSample;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What a run uses, as its cgroups count it: a page that its processes share counts once. */
public final class CgroupUsageReader {
    private CgroupUsageReader() {}

    /** {@code processUsage} is the fallback for figures that no cgroup counts. */
    public static TaskUsageSample of(List<Path> cgroups, Supplier<TaskUsageSample> processUsage) {
        Map<String, Long> memory = counters(cgroups, "memory.stat");
        if (memory.containsKey("anon")) {
            Map<String, Long> cpu = counters(cgroups, "cpu.stat");
            String swap = ProcFilesystemReader.read(cgroups.getFirst().resolve("memory.swap.current"))
                    .strip();
            return new TaskUsageSample(
                    memory.get("anon"),
                    memory.getOrDefault("file", 0L),
                    swap.isEmpty() ? 0 : Long.parseLong(swap),
                    Duration.of(cpu.getOrDefault("user_usec", 0L), ChronoUnit.MICROS),
                    Duration.of(cpu.getOrDefault("system_usec", 0L), ChronoUnit.MICROS));
        }
        if (!memory.containsKey("rss")) {
            return processUsage.get();
        }
        Map<String, Long> ticks = counters(cgroups, "cpuacct.stat");
        TaskUsageSample cpu = ticks.isEmpty()
                ? processUsage.get()
                : new TaskUsageSample(
                        0,
                        0,
                        0,
                        ProcFilesystemReader.TICK.multipliedBy(ticks.getOrDefault("user", 0L)),
                        ProcFilesystemReader.TICK.multipliedBy(ticks.getOrDefault("system", 0L)));
        return new TaskUsageSample(
                memory.get("rss"),
                memory.getOrDefault("cache", 0L),
                memory.getOrDefault("swap", 0L),
                cpu.userCpu(),
                cpu.systemCpu());
    }

    /** How many of the run's processes the kernel has killed for memory. */
    public static long oomKills(List<Path> cgroups) {
        return counters(cgroups, "memory.events")
                .getOrDefault(
                        "oom_kill", counters(cgroups, "memory.oom_control").getOrDefault("oom_kill", 0L));
    }

    private static Map<String, Long> counters(List<Path> cgroups, String file) {
        Map<String, Long> counters = new HashMap<>();
        cgroups.stream()
                .flatMap(cgroup ->
                        ProcFilesystemReader.read(cgroup.resolve(file)).lines())
                .map(line -> line.split(" ", 2))
                .filter(fields -> fields.length == 2 && fields[1].length() < 19)
                .forEach(fields -> counters.put(fields[0], Long.valueOf(fields[1])));
        return counters;
    }
}
