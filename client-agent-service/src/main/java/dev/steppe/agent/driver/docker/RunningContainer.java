package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.InspectContainerResponse;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskUsageSample;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** A container that the driver started or found. */
final class RunningContainer implements RunningTask {
    private static final Logger log = LoggerFactory.getLogger(RunningContainer.class);
    private static final Set<Integer> NOT_RUNNING = Set.of(404, 409);

    private final DockerEngineClient engine;
    private final TaskLaunchRequest launch;
    private final String name;
    private final Optional<String> address;
    private volatile boolean killed;

    RunningContainer(DockerEngineClient engine, TaskLaunchRequest launch, Optional<String> address) {
        this.engine = engine;
        this.launch = launch;
        this.name = ContainerCreateRequestBuilder.nameOf(launch);
        this.address = address;
    }

    Optional<String> hostsFile() throws IOException {
        return engine.inspect(name).map(InspectContainerResponse::getHostsPath);
    }

    /** An engine that does not answer says nothing about the container, so it is asked until it does. */
    @Override
    public TaskExitResult await() throws InterruptedException {
        while (true) {
            try {
                copyLogs(true);
                Optional<InspectContainerResponse> found = engine.inspect(name);
                if (found.isEmpty()) {
                    return TaskExitResult.unknown("the container was removed");
                }
                if (!DockerEngineClient.isRunning(found.get())) {
                    copyLogs(false); // A followed log can be cut off before its last lines.
                    return exitOf(found.get().getState());
                }
                awaitStopBriefly();
            } catch (IOException e) {
                log.debug("Cannot watch container {}: {}", name, e.getMessage());
                Thread.sleep(Duration.ofSeconds(1));
            }
        }
    }

    @Override
    public void signal(String signal) throws IOException {
        if (signal.equals("SIGKILL")) {
            killed = true;
        }
        try {
            engine.call(
                    docker -> docker.killContainerCmd(name).withSignal(signal).exec());
        } catch (DockerEngineClient.EngineRefusedException e) {
            if (!NOT_RUNNING.contains(e.status)) {
                throw e;
            }
        }
    }

    @Override
    public void kill() throws IOException {
        signal("SIGKILL");
    }

    /** The names of memory's parts differ between the two versions of cgroups, and Podman gives only their sum. */
    @Override
    public TaskUsageSample usage() throws IOException {
        if (!engine.capabilities().enforces("memory")) {
            return usageOfProcesses();
        }
        JsonNode stats = engine.json("/containers/" + name + "/stats?stream=false&one-shot=true");
        JsonNode memory = stats.path("memory_stats").path("stats");
        JsonNode cpu = stats.path("cpu_stats").path("cpu_usage");
        JsonNode throttling = stats.path("cpu_stats").path("throttling_data");
        return new TaskUsageSample(
                memory.path("rss")
                        .asLong(memory.path("anon")
                                .asLong(stats.path("memory_stats").path("usage").asLong(0))),
                memory.path("cache").asLong(memory.path("file").asLong(0)),
                memory.path("swap").asLong(0),
                Duration.ofNanos(cpu.path("usage_in_usermode").asLong(0)),
                Duration.ofNanos(cpu.path("usage_in_kernelmode").asLong(0)),
                throttling.path("throttled_periods").asLong(0),
                Duration.ofNanos(throttling.path("throttled_time").asLong(0)));
    }

    @Override
    public ExecSession exec(List<String> command, boolean terminal) throws IOException {
        return new ContainerExecSession(engine, name, command, terminal);
    }

    @Override
    public Optional<String> address() {
        return address;
    }

    /** The PID may be of another PID namespace, so it counts only if its parent, the engine's monitor, names the container. */
    private TaskUsageSample usageOfProcesses() throws IOException {
        return engine.inspect(name).stream()
                .flatMap(container -> ProcessHandle.of(
                        requireNonNullElse(container.getState().getPidLong(), 0L))
                        .filter(main -> main.parent()
                                .map(parent -> ProcFilesystemReader.read(Path.of("/proc/" + parent.pid() + "/cmdline")))
                                .filter(command -> command.contains(container.getId()))
                                .isPresent())
                        .stream())
                .flatMap(main -> ProcFilesystemReader.tree(main).stream())
                .map(ProcFilesystemReader::usage)
                .reduce(TaskUsageSample.NONE, TaskUsageSample::plus);
    }

    /** Some logging drivers cannot be read, and a full disk must not hide an exit. */
    private void copyLogs(boolean follow) throws InterruptedException {
        if (!launch.task().logConfig().disabled()) {
            try (ContainerLogCopier copier = new ContainerLogCopier(engine, launch)) {
                copier.copy(follow);
            } catch (IOException e) {
                log.debug("Cannot copy the output of container {}: {}", name, e.getMessage());
            }
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    /** Gives up after a while, so that copying is tried again. */
    private void awaitStopBriefly() throws InterruptedException {
        try {
            BlockingCallTimeout.run(Duration.ofSeconds(10), () -> {
                try (DockerEngineStream stream = engine.stream("POST", "/containers/" + name + "/wait")) {
                    return stream.nextLine();
                }
            });
        } catch (IOException _) {
            Thread.sleep(100);
        }
    }

    private TaskExitResult exitOf(InspectContainerResponse.ContainerState state) {
        int code = requireNonNullElse(state.getExitCodeLong(), -1L).intValue();
        // The flag is set whichever process the kernel killed, and however long ago.
        boolean anyProcessOomKilled = Boolean.TRUE.equals(state.getOOMKilled()) && code != 0;
        if (anyProcessOomKilled && code == TaskExitResult.KILLED && !killed) {
            return new TaskExitResult(code, 9, true, "OOM Killed");
        }
        return new TaskExitResult(
                code,
                0,
                false,
                anyProcessOomKilled ? TaskExitResult.CHILD_OUT_OF_MEMORY : requireNonNullElse(state.getError(), ""));
    }
}
