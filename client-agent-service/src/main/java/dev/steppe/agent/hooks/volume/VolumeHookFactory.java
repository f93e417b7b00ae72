package dev.steppe.agent.hooks.volume;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Volume;
import dev.steppe.model.job.VolumeMount;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Holds an allocation back until its volumes are mounted, shows them to its tasks, and releases them at its end. */
@Component
@Order(1)
final class VolumeHookFactory implements GroupHookFactory, TaskHookFactory {
    private static final String EVENT = "Volume";
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(10);

    /** Nothing stops a poststop task, so it must not wait for ever. */
    private static final int POSTSTOP_ATTEMPTS = 3;

    private final ClaimedVolumes volumes;

    VolumeHookFactory(ClaimedVolumes volumes) {
        this.volumes = volumes;
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        if (group.assignment().group().volumes().values().stream().allMatch(it -> ofSettings(it, group) != null)) {
            return Optional.empty();
        }
        return Optional.of(new GroupHook() {
            @Override
            public void beforeStart() throws TaskStartException, InterruptedException {
                if (!group.hasBegun()) {
                    awaitMounts(group, group.tasks(), Integer.MAX_VALUE);
                }
            }

            @Override
            public void afterStop() {
                if (group.isEnding()) {
                    volumes.release(group.assignment().id());
                }
            }
        });
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return task.task().volumeMounts().isEmpty() ? Optional.empty() : Optional.of(new TaskVolumes(task));
    }

    private final class TaskVolumes implements TaskHook {
        private final TaskHookContext task;
        private Map<String, ClaimedVolumes.MountedVolume> claimed = Map.of();

        TaskVolumes(TaskHookContext task) {
            this.task = task;
        }

        /** Before every start, since the node may have been rebooted, or a share may have hung. */
        @Override
        public void beforeStart() throws TaskStartException, InterruptedException {
            GroupHookContext group = task.group();
            if (task.task().volumeMounts().stream().anyMatch(mount -> ofSettings(requestOf(mount), group) == null)) {
                claimed = awaitMounts(group, List.of(task), group.isEnding() ? POSTSTOP_ATTEMPTS : Integer.MAX_VALUE);
            }
        }

        @Override
        public TaskLaunchRequest amendLaunch(TaskLaunchRequest launch) {
            List<TaskLaunchRequest.Mount> mounts = new ArrayList<>(launch.mounts());
            List<TaskLaunchRequest.Device> devices = new ArrayList<>(launch.devices());
            for (VolumeMount mount : task.task().volumeMounts()) {
                Volume request = requestOf(mount);
                Node.HostVolume onHost = ofSettings(request, task.group());
                ClaimedVolumes.MountedVolume volume = onHost != null
                        ? new ClaimedVolumes.MountedVolume(
                                Path.of(onHost.path()), request.writes() && !onHost.readOnly(), false)
                        : requireNonNull(claimed.get(mount.volume()));
                String destination = launch.environment().interpolate(mount.destination());
                boolean readOnly = mount.readOnly() || !volume.writable();
                if (request.isBlock()) {
                    devices.add(new TaskLaunchRequest.Device(volume.path(), destination, readOnly ? "r" : "rw"));
                } else {
                    mounts.add(new TaskLaunchRequest.Mount(
                            volume.path(), destination, readOnly, mount.propagationMode(), mount.selinuxLabel()));
                }
            }
            return launch.withMounts(mounts).withDevices(devices);
        }

        private Volume requestOf(VolumeMount mount) {
            return requireNonNull(task.group().assignment().group().volumes().get(mount.volume()));
        }
    }

    /** Tries until it works, and tells each new reason why it does not in an event. */
    private Map<String, ClaimedVolumes.MountedVolume> awaitMounts(
            GroupHookContext group, List<TaskHookContext> toTell, int attempts)
            throws TaskStartException, InterruptedException {
        Set<String> told = new HashSet<>();
        Consumer<String> tell = message -> {
            if (told.add(message)) {
                toTell.forEach(task -> task.emitEvent(EVENT, message));
            }
        };
        Duration delay = Duration.ofMillis(250);
        for (int attempt = 1; ; attempt++) {
            try {
                Map<String, ClaimedVolumes.MountedVolume> mounted = volumes.mount(group.assignment(), tell);
                requireAll(group, mounted.keySet());
                return mounted;
            } catch (IOException e) {
                if (attempt >= attempts) {
                    throw TaskStartException.fatal(TaskStartException.SETUP, String.valueOf(e.getMessage()));
                }
                tell.accept("Will try again: " + e.getMessage());
                Thread.sleep(delay);
                delay = Collections.min(List.of(delay.multipliedBy(2), MAX_RETRY_DELAY));
            }
        }
    }

    private static void requireAll(GroupHookContext group, Set<String> mounted) throws TaskStartException {
        for (Map.Entry<String, Volume> entry :
                group.assignment().group().volumes().entrySet()) {
            Volume request = entry.getValue();
            if (ofSettings(request, group) == null && !mounted.contains(entry.getKey())) {
                throw TaskStartException.fatal(
                        TaskStartException.SETUP,
                        (request.isHost()
                                        ? "this node has no host volume "
                                        : "the allocation has no claim on the volume ")
                                + Problems.quote(
                                        request.sourceFor(group.assignment().index())));
            }
        }
    }

    /** The volume of {@code --host-volume} that the request means, which needs no claim. */
    private static Node.@Nullable HostVolume ofSettings(Volume request, GroupHookContext group) {
        return request.isHost()
                ? group.node()
                        .hostVolumes()
                        .get(request.sourceFor(group.assignment().index()))
                : null;
    }
}
