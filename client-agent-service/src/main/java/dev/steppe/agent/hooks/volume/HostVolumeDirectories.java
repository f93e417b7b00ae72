package dev.steppe.agent.hooks.volume;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.model.Problems;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** Makes and deletes the directories of host volumes. Tasks get them as they are, so there is nothing to mount. */
@Component
final class HostVolumeDirectories implements VolumeMounter {

    private final Path root;

    @Autowired
    HostVolumeDirectories(VolumeSettings settings, AgentDataDirectory directory) {
        this(requireNonNullElse(settings.hostVolumesDir(), directory.root().resolve("host-volumes")));
    }

    HostVolumeDirectories(Path root) {
        this.root = root;
    }

    /** Keeps a directory that is there, with what is in it, and sets only the owner and mode that are named. */
    Path create(VolumeSpec volume) throws IOException {
        Path path = volume.hostPath().isEmpty()
                ? Files.createDirectories(root).toRealPath().resolve(nameOf(volume))
                : pathOf(volume);
        DirectoryOperations.create(requireNonNull(path.getParent()), DirectoryOperations.PRIVATE);
        Map<String, String> parameters = volume.parameters();
        DirectoryOperations.create(path, DirectoryOperations.PRIVATE);
        for (String owner : List.of("uid", "gid")) {
            if (parameters.containsKey(owner)) {
                Files.setAttribute(path, "unix:" + owner, Integer.parseInt(parameters.get(owner)));
            }
        }
        if (parameters.containsKey("mode")) {
            Files.setAttribute(path, "unix:mode", Integer.parseInt(parameters.get("mode"), 8));
        }
        return path;
    }

    void delete(VolumeSpec volume) throws IOException {
        Path path = pathOf(volume);
        if (!MountTable.within(path).isEmpty()) {
            throw new IOException("something is mounted in " + path + "; unmount it first");
        }
        DirectoryOperations.delete(path);
    }

    @Override
    public VolumeSpec.VolumeKind kind() {
        return VolumeSpec.VolumeKind.HOST;
    }

    @Override
    public Path mount(VolumeGrant grant, MountOptions asked, Consumer<String> tell) throws IOException {
        return pathOf(grant.volume());
    }

    @Override
    public void unmount(VolumeGrant grant, boolean last) {}

    /** A volume stays where it was made, even if the setting has changed since. */
    private static Path pathOf(VolumeSpec volume) throws IOException {
        Path path = Path.of(volume.hostPath());
        if (!path.endsWith(nameOf(volume))) {
            throw new IOException(Problems.quote(path) + " is not the directory of " + volume);
        }
        return path;
    }

    private static Path nameOf(VolumeSpec volume) throws IOException {
        if (!VolumeSpec.HOST_ID.matcher(volume.id()).matches()
                || !volume.namespace().matches("[\\w-]+")) {
            throw new IOException(Problems.quote(volume.key()) + " cannot name a directory");
        }
        return Path.of(volume.namespace(), volume.id());
    }
}
