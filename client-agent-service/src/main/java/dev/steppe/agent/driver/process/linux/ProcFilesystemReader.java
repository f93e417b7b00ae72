package dev.steppe.agent.driver.process.linux;

import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskUsageSample;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Reads process information from Linux's {@code /proc}. A process may exit at any moment, and then reads as empty. */
public final class ProcFilesystemReader {
    static final Duration TICK = Duration.ofMillis(10);

    // Positions in "stat" after the command's name: own time, then that of the children that have ended.
    private static final int USER_TICKS = 11;
    private static final int SYSTEM_TICKS = 12;
    private static final int CHILDREN_OFFSET = 2;

    private ProcFilesystemReader() {}

    public static TaskUsageSample usage(ProcessHandle process) {
        String stat = read(process, "stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        if (fields.length <= SYSTEM_TICKS + CHILDREN_OFFSET) {
            return TaskUsageSample.NONE;
        }
        String status = read(process, "status");
        // The proportional size divides a shared page among its processes, so that their sum counts it once.
        String rollup = read(process, "smaps_rollup");
        return new TaskUsageSample(
                rollup.isEmpty() ? bytes(status, "VmRSS:") : bytes(rollup, "Pss:"),
                0,
                bytes(status, "VmSwap:"),
                time(fields, USER_TICKS),
                time(fields, SYSTEM_TICKS));
    }

    public static List<ProcessHandle> tree(ProcessHandle root) {
        return Stream.concat(Stream.of(root), root.descendants()).toList();
    }

    /** Kills what is left of a task that has no supervisor. Its processes are known by their environment. */
    public static void killOrphanedProcesses(TaskLaunchRequest launch) {
        List<String> taskVariables = List.of(
                "NOMAD_ALLOC_ID=" + launch.allocation().id(),
                "NOMAD_TASK_NAME=" + launch.task().name());
        ProcessHandle.allProcesses()
                .filter(process -> List.of(read(process, "environ").split("\0")).containsAll(taskVariables))
                .flatMap(process -> tree(process).stream())
                .toList()
                .forEach(ProcessHandle::destroyForcibly);
    }

    private static Duration time(String[] fields, int position) {
        return TICK.multipliedBy(Long.parseLong(fields[position]) + Long.parseLong(fields[position + CHILDREN_OFFSET]));
    }

    private static long bytes(String status, String label) {
        return status.lines()
                .filter(line -> line.startsWith(label))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                .sum();
    }

    private static String read(ProcessHandle process, String file) {
        return read(Path.of("/proc", String.valueOf(process.pid()), file));
    }

    /** A small file's text, or nothing if it cannot be read. */
    public static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException _) {
            return "";
        }
    }
}
