package dev.steppe.system.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A temporary directory and the processes started in it. Closing it ends them all, tasks included. */
public final class ProcessSandbox implements AutoCloseable {
    /** The root of the checkout. */
    public static final Path ROOT = Path.of("").toAbsolutePath().getParent();

    public static final String CLUSTER_SECRET = "the cluster secret of a test";
    public static final String JOIN_TOKEN = "the join token of a test";

    /** Below the ports of tasks and those that the kernel hands out, so that one stays free across a restart. */
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(10_000, 19_000));

    private static boolean built;

    private final Path directory;
    private final List<LaunchedProcess> processes = new CopyOnWriteArrayList<>();
    private final AtomicInteger launches = new AtomicInteger();

    public ProcessSandbox() {
        try {
            directory = Files.createTempDirectory("steppe-test-").toRealPath();
            // Tasks may run as another user.
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static int freePort() {
        while (true) {
            try (ServerSocket probe =
                    new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException _) {
                // Taken: try the next.
            }
        }
    }

    /** The first of four free ports in a row, as a server needs. */
    public static int freeServerPort() {
        int first = freePort();
        for (int last = first; last < first + 3; ) {
            int next = freePort();
            first = next == last + 1 ? first : next;
            last = next;
        }
        return first;
    }

    public Path path(String name) {
        return directory.resolve(name);
    }

    /** Runs {@code ./steppe} with both secrets in its environment. */
    public LaunchedProcess steppe(Object... args) {
        return steppeWith(Map.of("STEPPE_CLUSTER_SECRET", CLUSTER_SECRET, "STEPPE_JOIN_TOKEN", JOIN_TOKEN), args);
    }

    /** Runs {@code ./steppe} with these variables, and with no other that configures it. */
    public LaunchedProcess steppeWith(Map<String, String> environment, Object... args) {
        buildOnce();
        return run(environment, launcherWith(args));
    }

    /** Runs any program, in this directory. */
    public LaunchedProcess run(Map<String, String> environment, Object... command) {
        ProcessBuilder builder =
                new ProcessBuilder(Stream.of(command).map(String::valueOf).toList());
        builder.environment().keySet().removeIf(name -> name.startsWith("STEPPE_") || name.startsWith("NOMAD_"));
        // These JVMs are over before the optimising compiler pays off.
        builder.environment().put("STEPPE_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        builder.environment().putAll(environment);
        LaunchedProcess launched =
                new LaunchedProcess(builder.directory(directory.toFile()), path(launches.incrementAndGet() + ".log"));
        processes.add(launched);
        return launched;
    }

    /** Starts {@code ./steppe dev} on this sandbox's data directory, and waits until it serves. */
    public LaunchedServer dev(Object... flags) {
        return serve("dev", freePort(), List.of("--data-dir", path("data")), flags)
                .awaitLeader();
    }

    /** Starts a scheduler, without waiting for it. The same port brings back the same data directory. */
    public LaunchedServer scheduler(int port, Object... flags) {
        return serve("scheduler", port, List.of("--data-dir", path("scheduler-" + port)), flags);
    }

    /** Starts a gateway, without waiting for it. */
    public LaunchedServer gateway(int port, List<URI> schedulers, Object... flags) {
        return serve("gateway", port, List.of("--schedulers", joined(schedulers)), flags);
    }

    /** Starts an agent with raw_exec on, without waiting for it. The same name brings back the same node. */
    public LaunchedServer agent(String name, List<URI> schedulers, Object... flags) {
        List<Object> own =
                List.of("--name", name, "--data-dir", path(name), "--schedulers", joined(schedulers), "--raw-exec");
        return serve("agent", freePort(), own, flags);
    }

    /** The live processes, other than those launched here, that work inside this directory: the tasks. */
    public List<ProcessHandle> tasks() {
        Set<Long> launched = processes.stream().map(LaunchedProcess::pid).collect(Collectors.toSet());
        return ProcessHandle.allProcesses()
                .filter(process -> !launched.contains(process.pid()) && worksHere(process))
                .toList();
    }

    @Override
    public void close() throws IOException {
        processes.reversed().forEach(LaunchedProcess::stop);
        tasks().forEach(ProcessHandle::destroyForcibly);
        for (String mount : Files.readAllLines(Path.of("/proc/mounts"))) {
            String point = mount.split(" ", 3)[1];
            if (Path.of(point).startsWith(directory)) {
                run(Map.of(), "umount", "-l", point).awaitExit();
            }
        }
        Waits.until("the sandbox to be removed", () -> FileSystemUtils.deleteRecursively(directory.toFile()));
    }

    /** So that no test waits for a build or sees its output. In CI the start-up cache is worth making too. */
    private void buildOnce() {
        synchronized (ProcessSandbox.class) {
            if (!built) {
                Object[] args =
                        System.getenv("CI") == null ? new Object[] {"gateway", "--help"} : new Object[] {"build"};
                LaunchedProcess build = run(Map.of(), launcherWith(args));
                assertThat(build.awaitExit()).as(build::output).isZero();
                built = true;
            }
        }
    }

    /** A script's background job ignores SIGINT and passes that on, and neither bash nor a JVM can undo it. */
    private static Object[] launcherWith(Object... args) {
        return Stream.concat(Stream.of("env", "--default-signal=INT", ROOT.resolve("steppe")), Stream.of(args))
                .toArray();
    }

    private LaunchedServer serve(String command, int port, List<Object> own, Object... flags) {
        List<Object> args = new ArrayList<>(List.of(command, "--port", port));
        args.addAll(own);
        args.addAll(List.of(flags));
        return new LaunchedServer(steppe(args.toArray()), URI.create("http://127.0.0.1:" + port));
    }

    private boolean worksHere(ProcessHandle process) {
        try {
            return Files.readSymbolicLink(Path.of("/proc", String.valueOf(process.pid()), "cwd"))
                    .startsWith(directory);
        } catch (IOException _) {
            return false;
        }
    }

    private static String joined(List<URI> addresses) {
        return addresses.stream().map(URI::toString).collect(Collectors.joining(","));
    }
}
