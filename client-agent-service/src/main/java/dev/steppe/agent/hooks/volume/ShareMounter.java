package dev.steppe.agent.hooks.volume;

import dev.steppe.agent.hooks.network.NetworkCommand;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;

/** Mounts a share for each claim with the host's {@code mount}, which finds the helper of any file system. */
@Component
final class ShareMounter implements VolumeMounter {
    /** The rest are the operator's to choose, since the agent mounts as root. */
    private static final Set<String> FLAGS_OF_JOBS =
            Set.of("ro", "noatime", "nodiratime", "relatime", "noexec", "nosuid", "nodev", "sync");

    private final AgentDataDirectory directory;

    ShareMounter(AgentDataDirectory directory) {
        this.directory = directory;
    }

    static boolean answers(Path path) throws IOException {
        return run(Map.of(), "stat", "-f", path.toString()).exitCode() == 0;
    }

    @Override
    public VolumeSpec.VolumeKind kind() {
        return VolumeSpec.VolumeKind.MOUNT;
    }

    @Override
    public Path mount(VolumeGrant grant, MountOptions asked, Consumer<String> tell) throws IOException {
        Path point = mountPoint(grant);
        if (!MountTable.within(point).isEmpty()) {
            if (answers(point)) {
                return point;
            }
            unmount(grant, false);
        }
        MountOptions own = grant.volume().mountOptions();
        List<String> flags = new ArrayList<>(List.of("nosuid", "nodev"));
        flags.addAll(own.mountFlags());
        asked.mountFlags().stream().filter(FLAGS_OF_JOBS::contains).forEach(flags::add);
        if (!flags.containsAll(asked.mountFlags())
                || !(asked.fsType().isEmpty() || asked.fsType().equals(own.fsType()))) {
            tell.accept("Some of the job's mount_options are not applied, since %s is a share with its own"
                    .formatted(grant.volume()));
        }
        if (!grant.writes()) {
            flags.add("ro");
        }
        DirectoryOperations.create(point, DirectoryOperations.PRIVATE);
        run(
                        grant.volume().secrets(),
                        "mount",
                        "-t",
                        own.fsType(),
                        "-o",
                        String.join(",", flags),
                        "--source",
                        grant.volume().source(),
                        "--target",
                        point.toString())
                .requireSuccess();

        return point;
    }

    /** Not lazily: the claim may be released only once all that was written has reached the server. */
    @Override
    public void unmount(VolumeGrant grant, boolean last) throws IOException {
        Path point = mountPoint(grant);
        if (!MountTable.within(point).isEmpty()) {
            run(Map.of(), "umount", "--recursive", point.toString()).requireSuccess();
        }
        Files.deleteIfExists(point);
    }

    private Path mountPoint(VolumeGrant grant) throws IOException {
        Path volumes = DirectoryOperations.create(directory.volumes(), DirectoryOperations.PRIVATE)
                .toRealPath();
        return DirectoryOperations.create(volumes.resolve("mounts"), DirectoryOperations.PRIVATE)
                .resolve(VolumeMounter.mountPointName(grant));
    }

    private static NetworkCommand.Result run(Map<String, String> environment, String... command) throws IOException {
        return NetworkCommand.run(command[0], List.of(command), environment, "");
    }
}
