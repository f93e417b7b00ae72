package dev.steppe.agent.driver.process.launch;

import dev.steppe.agent.driver.process.linux.CgroupManager;
import dev.steppe.agent.driver.process.linux.CgroupUsageReader;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.model.job.Signals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The directory through which the agent talks to a run's supervisor. It holds the process IDs, the exit status and a
 * pipe for signals.
 */
public record TaskSupervisorControlDirectory(Path path) {
    /** The supervisor, if it is alive. Its command line must name this run, in case its process ID has been reused. */
    public Optional<ProcessHandle> supervisor() {
        String runId = String.valueOf(path.getFileName());
        return process("supervisor")
                .filter(process -> process.info().commandLine().orElse("").contains(runId));
    }

    public Optional<ProcessHandle> mainProcess() {
        return process("task");
    }

    /** False for a run without a sandbox, and for one that an earlier release started inside bubblewrap. */
    public boolean hasIdleProcess() {
        return read("sandbox").isPresent();
    }

    /** The process that holds the sandbox open. It must descend from the supervisor, in case its ID has been reused. */
    public Optional<ProcessHandle> idleProcess() {
        Optional<ProcessHandle> supervisor = supervisor();
        return process("sandbox")
                .filter(idle -> Stream.iterate(
                                idle.parent(), Optional::isPresent, ancestor -> ancestor.flatMap(ProcessHandle::parent))
                        .anyMatch(supervisor::equals));
    }

    /** Records the cgroups before they are created, so that they can be removed even if the agent dies in between. */
    public void recordCgroups(List<Path> directories) throws IOException {
        Files.write(
                path.resolve("cgroups"),
                directories.stream().map(Path::toString).toList());
    }

    public List<Path> cgroups() {
        return read("cgroups").orElse("").lines().map(Path::of).toList();
    }

    public void remove() throws IOException {
        CgroupManager.remove(cgroups());
        DirectoryOperations.delete(path);
    }

    public Optional<TaskExitResult> exit() {
        return read("exit")
                .filter(text -> text.matches("\\d{1,3} \\d{1,3}"))
                .map(text -> exitOf(List.of(text.split(" "))));
    }

    private TaskExitResult exitOf(List<String> fields) {
        int code = Integer.parseInt(fields.get(0));
        boolean anyProcessOomKilled = code != 0 && CgroupUsageReader.oomKills(cgroups()) > 0;
        // An earlier release's supervisor saw only bubblewrap's code, and does not say whom the kernel killed.
        boolean mainProcessOomKilled =
                read("oom").isPresent() || (anyProcessOomKilled && code == TaskExitResult.KILLED && !hasIdleProcess());
        TaskExitResult exit = new TaskExitResult(
                code,
                Integer.parseInt(fields.get(1)),
                mainProcessOomKilled,
                anyProcessOomKilled && !mainProcessOomKilled ? TaskExitResult.CHILD_OUT_OF_MEMORY : "");
        return read("shutdown").isPresent() ? exit.byShutdown() : exit;
    }

    /** Asks the supervisor to send the signal, as only a parent can be sure that a process ID still means its child. */
    public void signal(String signal) throws IOException {
        // Opened for reading too, or this would block when the supervisor is gone.
        try (var control =
                FileChannel.open(path.resolve("control"), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            control.write(
                    ByteBuffer.wrap(("SIG" + Signals.killArgument(signal) + "\n").getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchFileException _) {
            // The run has ended and been cleaned up.
        }
    }

    private Optional<ProcessHandle> process(String file) {
        return read(file)
                .filter(text -> text.matches("\\d{1,10}"))
                .map(Long::valueOf)
                .flatMap(ProcessHandle::of);
    }

    private Optional<String> read(String file) {
        try {
            return Optional.of(new String(Files.readAllBytes(path.resolve(file)), StandardCharsets.UTF_8));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
