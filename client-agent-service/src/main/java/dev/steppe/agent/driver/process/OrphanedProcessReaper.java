package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.driver.OrphanedTaskReaper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Kills task processes that this agent has no record of. It scans all processes, because the run directories may be
 * gone too.
 */
@Component
final class OrphanedProcessReaper implements OrphanedTaskReaper {
    private static final Logger log = LoggerFactory.getLogger(OrphanedProcessReaper.class);
    private static final String RUN_ID = "[^/\\s]+-\\p{XDigit}{16}";
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    private final AgentDataDirectory directory;
    private final Pattern supervisorLine;
    private final Pattern allocationVariable;

    OrphanedProcessReaper(AgentDataDirectory directory) {
        this.directory = directory;
        this.supervisorLine = Pattern.compile(
                "launcher\\.pl supervise " + Pattern.quote(directory.runs() + "/") + "(" + RUN_ID + ")");
        this.allocationVariable = Pattern.compile(
                "(?:^|\0)NOMAD_ALLOC_DIR=" + Pattern.quote(directory.allocations() + "/") + "([^/\0]+)/");
    }

    @Override
    public boolean reap(KnownIds known) throws InterruptedException {
        List<ProcessHandle> supervisors =
                find(process -> process.info().commandLine().orElse(""), supervisorLine, known.run());
        List<ProcessHandle> unsupervised = find(
                process -> ProcFilesystemReader.read(procFile(process, "environ")),
                allocationVariable,
                known.allocation());
        List<ProcessHandle> orphans =
                Stream.concat(supervisors.stream(), unsupervised.stream()).toList();
        if (!orphans.isEmpty()) {
            log.warn("Ending the processes of tasks that this agent has no record of");
            Stream.concat(supervisors.stream().flatMap(ProcessHandle::descendants), unsupervised.stream())
                    .distinct()
                    .toList()
                    .forEach(ProcessHandle::destroy);
            awaitExit(orphans);
            List<ProcessHandle> survivors = orphans.stream()
                    .flatMap(process -> ProcFilesystemReader.tree(process).stream())
                    .toList();
            survivors.forEach(ProcessHandle::destroyForcibly);
            awaitExit(survivors);
        }
        removeRunDirectories(known);
        return true;
    }

    private List<ProcessHandle> find(Function<ProcessHandle, String> text, Pattern id, Predicate<String> known) {
        return ProcessHandle.allProcesses()
                .filter(process ->
                        id.matcher(text.apply(process)).results().anyMatch(match -> !known.test(match.group(1))))
                .filter(this::sharesDataDirectory)
                .toList();
    }

    /** An agent in a container may use the same path for another directory. */
    private boolean sharesDataDirectory(ProcessHandle process) {
        try {
            return !Files.exists(Path.of("/proc/self"))
                    || Files.isSameFile(
                            Path.of(
                                    procFile(process, "root").toString(),
                                    directory.root().toString()),
                            directory.root());
        } catch (IOException _) {
            return false;
        }
    }

    /** A process that has exited but is not reaped yet has no command. */
    private static void awaitExit(List<ProcessHandle> processes) throws InterruptedException {
        long deadline = System.nanoTime() + KILL_TIMEOUT.toNanos();
        while (deadline - System.nanoTime() > 0
                && processes.stream()
                        .anyMatch(process ->
                                process.isAlive() && process.info().command().isPresent())) {
            Thread.sleep(POLL_INTERVAL);
        }
    }

    private void removeRunDirectories(KnownIds known) {
        try (Stream<Path> runs = Files.list(directory.runs())) {
            for (Path run : runs.toList()) {
                String runId = String.valueOf(run.getFileName());
                if (runId.matches(RUN_ID) && !known.run().test(runId)) {
                    new TaskSupervisorControlDirectory(run).remove();
                }
            }
        } catch (IOException e) {
            log.warn("Cannot remove the files of a stray run: {}", e.toString());
        }
    }

    private static Path procFile(ProcessHandle process, String name) {
        return Path.of("/proc", String.valueOf(process.pid()), name);
    }
}
