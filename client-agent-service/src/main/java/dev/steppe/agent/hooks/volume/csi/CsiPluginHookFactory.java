package dev.steppe.agent.hooks.volume.csi;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Durations;
import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Gives a {@code csi_plugin} task its directories, probes it while it runs, and restarts it if it stays unhealthy. */
@Component
final class CsiPluginHookFactory implements TaskHookFactory, GroupHookFactory {
    private static final String SOCKET = "csi.sock";
    private static final int MAX_SOCKET_PATH_BYTES = 106;
    private static final Duration WHILE_HEALTHY = Duration.ofSeconds(5);
    private static final Duration WHILE_UNHEALTHY = Duration.ofMillis(250);

    private final CsiPluginRegistry plugins;
    private final LocalNodeDescription node;

    CsiPluginHookFactory(CsiPluginRegistry plugins, LocalNodeDescription node) {
        this.plugins = plugins;
        this.node = node;
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return CsiPlugin.of(task.task()).map(plugin -> {
            try {
                return new PluginSupervisor(task, plugin);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        return !CsiPlugin.isRunBy(group.assignment().group())
                ? Optional.empty()
                : Optional.of(new GroupHook() {
                    @Override
                    public void afterStop() {
                        try {
                            for (int index = 0;
                                    index < group.assignment().group().tasks().size();
                                    index++) {
                                Path directory = plugins.socketDirectory(
                                        group.assignment().id(), index);
                                if (MountTable.within(directory).isEmpty()) {
                                    DirectoryOperations.delete(directory);
                                }
                            }
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    }
                });
    }

    private final class PluginSupervisor implements TaskHook {
        private final TaskHookContext task;
        private final CsiPlugin plugin;
        private final Path socketDirectory;
        private final Path socket;
        private final Path mountsOnHost;
        private final boolean seesHost;
        private @Nullable Thread prober;
        private volatile boolean healthy;

        PluginSupervisor(TaskHookContext task, CsiPlugin plugin) throws IOException {
            Assignment allocation = task.group().assignment();
            this.task = task;
            this.plugin = plugin;
            this.socketDirectory = plugins.socketDirectory(
                    allocation.id(), allocation.group().tasks().indexOf(task.task()));
            this.socket = socketDirectory.resolve(SOCKET);
            this.mountsOnHost = plugins.mountDirectory(plugin.id());
            this.seesHost = task.task().driver().equals("raw_exec");
        }

        @Override
        public void beforeStart() throws TaskStartException {
            if (socket.toString().getBytes(StandardCharsets.UTF_8).length > MAX_SOCKET_PATH_BYTES) {
                throw TaskStartException.fatal(
                        TaskStartException.SETUP,
                        socket + " is too long for a socket; give the agent a shorter --data-dir");
            }
            // It decides what other tasks get mounted, and so could show them any of the host's files.
            if (plugin.servesNode()
                    && !seesHost
                    && !task.group()
                            .node()
                            .attributes()
                            .containsKey("driver." + task.task().driver() + ".privileged.enabled")) {
                throw TaskStartException.fatal(
                        TaskStartException.SETUP,
                        "a plug-in that mounts volumes needs a driver that allows privileged containers; see --docker-privileged");
            }
            try {
                DirectoryOperations.create(
                        socketDirectory, 0777); // for any user that the task runs as; its parent is private
                Files.deleteIfExists(socket);
            } catch (IOException e) {
                throw TaskStartException.recoverable(
                        TaskStartException.SETUP, "cannot prepare the plug-in's socket: " + e);
            }
        }

        @Override
        public Map<String, String> environment() {
            return task.task().env().containsKey("CSI_ENDPOINT")
                    ? Map.of()
                    : Map.of(
                            "CSI_ENDPOINT",
                            "unix://"
                                    + (seesHost
                                            ? socket
                                            : inside(plugin.mountDir()).resolve(SOCKET)));
        }

        @Override
        public TaskLaunchRequest amendLaunch(TaskLaunchRequest launch) {
            List<TaskLaunchRequest.Mount> mounts = new ArrayList<>(launch.mounts());
            if (!seesHost) {
                mounts.add(new TaskLaunchRequest.Mount(socketDirectory, plugin.mountDir(), false, "", ""));
            }
            if (!seesHost && plugin.servesNode()) {
                mounts.add(new TaskLaunchRequest.Mount(
                        mountsOnHost, plugin.stagePublishBaseDir(), false, "bidirectional", ""));
                if (Boolean.TRUE.equals(launch.config().get("privileged"))) {
                    // A privileged container gets only the devices that were there at its start, and not a disk
                    // attached later.
                    mounts.add(new TaskLaunchRequest.Mount(Path.of("/dev"), "/dev", false, "", ""));
                }
            }
            return launch.withMounts(mounts);
        }

        @Override
        public synchronized void afterStart() {
            prober = Thread.ofVirtual().name("csi-probe").start(() -> {
                try {
                    probeUntilStopped();
                } catch (InterruptedException _) {
                    // The task is stopping.
                }
            });
        }

        @Override
        public synchronized void beforeStop() {
            close();
            publish(List.of());
        }

        @Override
        public boolean healthy() {
            return healthy;
        }

        @Override
        public synchronized void close() {
            if (prober != null) {
                prober.interrupt();
                prober = null;
            }
        }

        private void probeUntilStopped() throws InterruptedException {
            List<CsiPluginInstance> services = Stream.of(true, false)
                    .filter(controller -> controller ? plugin.servesController() : plugin.servesNode())
                    .map(controller -> CsiPluginInstance.starting(
                            plugin.id(), controller, task.group().assignment().id()))
                    .toList();
            for (long healthyAt = System.nanoTime(); ; Thread.sleep(healthy ? WHILE_HEALTHY : WHILE_UNHEALTHY)) {
                List<CsiPluginInstance> probed = new ArrayList<>();
                for (CsiPluginInstance service : services) {
                    probed.add(new CsiClient(socket, service).probe());
                }
                services = probed;
                publishUnlessStopped(services);
                String problem = services.stream()
                        .map(CsiPluginInstance::problem)
                        .max(Comparator.naturalOrder())
                        .orElseThrow();
                if (problem.isEmpty()) {
                    healthyAt = System.nanoTime();
                } else if (System.nanoTime() - healthyAt
                        > plugin.healthTimeout().toNanos()) {
                    task.restart(
                            "CSI plug-in is not healthy after %s: %s"
                                    .formatted(Durations.format(plugin.healthTimeout()), problem),
                            true);
                    healthyAt = System.nanoTime();
                }
            }
        }

        private void publishUnlessStopped(List<CsiPluginInstance> services) {
            synchronized (this) {
                if (Thread.currentThread().equals(prober)) {
                    publish(services);
                }
            }
            task.group().healthChanged();
        }

        private void publish(List<CsiPluginInstance> services) {
            Path mounts = seesHost ? mountsOnHost : inside(plugin.stagePublishBaseDir());
            healthy = !services.isEmpty() && services.stream().allMatch(CsiPluginInstance::healthy);
            if (plugins.put(
                    socket,
                    services.stream()
                            .map(it -> new CsiPluginRegistry.RunningPlugin(it, socket, mounts))
                            .toList())) {
                node.featureChanged();
            }
        }

        private static Path inside(String directory) {
            return Path.of("/").resolve(directory);
        }
    }
}
