package example.shell;

import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskUsageSample;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One run. Its supervisor, a shell in a session of its own, outlives the agent and leaves the exit code in a file. */
record ShellRun(Path directory, TaskLaunchRequest launch) implements RunningTask {
    static final Path SETSID = Path.of("/usr/bin/setsid");

    /** {@code $0} is the run's directory. The last line ends whatever the script left behind. */
    private static final String SUPERVISOR = """
            echo $$ >"$0/supervisor"
            "$@"
            echo $? >"$0/exit"
            kill -KILL 0""";

    static ShellRun start(Path directory, TaskLaunchRequest launch) throws IOException {
        Path script = Files.createDirectory(directory).resolve("script");
        Files.writeString(script, String.valueOf(launch.config().get("script")));
        String interpreter = String.valueOf(launch.config().getOrDefault("interpreter", "/bin/sh"));
        ShellRun run = new ShellRun(directory, launch);
        Process supervisor = run.inTask(List.of(
                        SETSID.toString(), "/bin/sh", "-c", SUPERVISOR, directory.toString(), interpreter, script.toString()))
                .redirectOutput(run.appendTo(launch.directory().stdout()))
                .redirectError(run.appendTo(launch.directory().stderr()))
                .start();
        supervisor.getOutputStream().close();
        while (supervisor.isAlive() && supervisor.children().findAny().isEmpty()) {
            Thread.yield();
        }
        return run;
    }

    /** Ends the run if it is still going, and deletes its files. */
    static void remove(Path directory) {
        supervisorOf(directory).ifPresent(ShellRun::killTree);
        try {
            for (String name : List.of("script", "supervisor", "exit", "")) {
                Files.deleteIfExists(directory.resolve(name));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean hasLeftATrace() {
        // In this order, because a supervisor writes the exit code before it goes.
        return supervisorOf(directory).isPresent() || numberIn(directory.resolve("exit")).isPresent();
    }

    @Override
    public TaskExitResult await() throws InterruptedException {
        while (supervisorOf(directory).isPresent()) {
            Thread.sleep(100);
        }
        return numberIn(directory.resolve("exit"))
                .map(TaskExitResult::of)
                .orElse(TaskExitResult.unknown("its supervisor was killed"));
    }

    @Override
    public void signal(String signal) throws IOException {
        for (ProcessHandle main : supervisorOf(directory).stream().flatMap(ProcessHandle::children).toList()) {
            new ProcessBuilder("/bin/sh", "-c", "kill -s $0 $1", signal.replaceFirst("^SIG", ""), String.valueOf(main.pid()))
                    .start()
                    .onExit()
                    .join();
        }
    }

    @Override
    public void kill() throws IOException {
        signal("SIGKILL");
    }

    @Override
    public TaskUsageSample usage() {
        return supervisorOf(directory).stream()
                .flatMap(ProcessHandle::descendants)
                .map(process -> new TaskUsageSample(
                        residentBytes(process), 0, 0, process.info().totalCpuDuration().orElse(Duration.ZERO), Duration.ZERO))
                .reduce(TaskUsageSample.NONE, TaskUsageSample::plus);
    }

    @Override
    public ExecSession exec(List<String> command, boolean terminal) throws IOException {
        if (terminal) {
            throw new IOException("the shell driver has no terminal; add -t=false");
        }
        Process process = inTask(command).start();
        return new Command(process, process.getOutputStream(), process.getInputStream(), process.getErrorStream());
    }

    private record Command(Process process, OutputStream stdin, InputStream stdout, InputStream stderr)
            implements ExecSession {
        @Override
        public void resize(int rows, int columns) {}

        @Override
        public int awaitExitCode() throws InterruptedException {
            return process.waitFor();
        }

        @Override
        public void close() {
            killTree(process.toHandle());
        }
    }

    private ProcessBuilder inTask(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).directory(launch.directory().root().toFile());
        builder.environment().clear(); // The agent's own variables may hold its secrets.
        builder.environment().putAll(launch.environment().variables());
        return builder;
    }

    private ProcessBuilder.Redirect appendTo(RotatingLogFiles log) throws IOException {
        return launch.task().logConfig().disabled()
                ? ProcessBuilder.Redirect.DISCARD
                : ProcessBuilder.Redirect.appendTo(log.file(log.newest()).toFile());
    }

    /** A PID can be reused, so it counts only while its command line names the run. */
    private static Optional<ProcessHandle> supervisorOf(Path directory) {
        return numberIn(directory.resolve("supervisor"))
                .filter(pid -> read(Path.of("/proc/" + pid + "/cmdline")).contains(directory.toString()))
                .flatMap(ProcessHandle::of);
    }

    private static void killTree(ProcessHandle root) {
        Stream.concat(root.descendants(), Stream.of(root)).toList().forEach(ProcessHandle::destroyForcibly);
    }

    private static long residentBytes(ProcessHandle process) {
        return read(Path.of("/proc/" + process.pid() + "/status"))
                .lines()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    private static Optional<Integer> numberIn(Path file) {
        return Optional.of(read(file).strip()).filter(text -> !text.isEmpty()).map(Integer::valueOf);
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException _) {
            return ""; // It is not written yet, or its process has gone.
        }
    }
}
