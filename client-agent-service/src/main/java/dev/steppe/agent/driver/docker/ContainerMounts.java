package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.BindOptions;
import com.github.dockerjava.api.model.BindPropagation;
import com.github.dockerjava.api.model.Driver;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Mount;
import com.github.dockerjava.api.model.MountType;
import com.github.dockerjava.api.model.TmpfsOptions;
import com.github.dockerjava.api.model.VolumeOptions;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.ContainerPermission;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Builds a container's mounts: its task directories, its host volumes, and the volumes in its config. */
final class ContainerMounts {
    private final TaskLaunchRequest launch;
    private final DockerTaskConfig config;
    private final DockerPrivilegePolicy policy;

    ContainerMounts(TaskLaunchRequest launch, DockerPrivilegePolicy policy) {
        this.launch = launch;
        this.config = new DockerTaskConfig(launch.config());
        this.policy = policy;
    }

    void addTo(HostConfig hostConfig) {
        TaskDirectory directory = TaskDirectory.of(launch.directory());
        List<Mount> mounts = new ArrayList<>();
        String label = config.text("selinux_label");
        List<TaskLaunchRequest.Mount> given = new ArrayList<>(List.of(
                new TaskLaunchRequest.Mount(directory.shared(), "/alloc", false, "", label.isEmpty() ? "" : "z"),
                new TaskLaunchRequest.Mount(directory.local(), "/local", false, "", label),
                new TaskLaunchRequest.Mount(directory.secrets(), "/secrets", false, "", label)));
        given.addAll(launch.mounts());
        List<Bind> binds = new ArrayList<>(
                config.texts("volumes").stream().map(this::volume).toList());
        for (TaskLaunchRequest.Mount volume : given) {
            if (volume.selinuxLabel().isEmpty()) {
                mounts.add(hostVolume(volume));
            } else {
                binds.add(relabelled(volume));
            }
        }
        Stream.concat(config.blocks("mount").stream(), config.blocks("mounts").stream())
                .map(this::mount)
                .forEach(mounts::add);
        hostConfig.withMounts(mounts).withBinds(binds).withVolumeDriver(config.find("volume_driver"));
        if (!config.pairs("tmpfs").isEmpty()) {
            hostConfig.withTmpFs(config.pairs("tmpfs"));
        }
    }

    /** The podman driver's volumes, which it gives as {@code source:target:options} under {@code binds}. */
    List<String> podmanBinds() {
        return config.texts("binds").stream().map(this::podmanBind).toList();
    }

    private String podmanBind(String text) {
        List<String> parts = List.of(text.split(":", 3));
        String source = parts.size() < 2 || parts.contains("") ? ":" : hostPath(parts.getFirst());
        if (source.contains(":")) {
            throw new DockerTaskConfig.InvalidConfigException("the volume " + Problems.quote(text)
                    + " must be of the form source:target[:options], with no colon in a path");
        }
        // Job files also have colons between the options.
        List<String> options = new ArrayList<>(
                parts.size() < 3 ? List.of() : List.of(parts.get(2).split("[:,] ?")));
        for (String option : options) {
            if (!ContainerPermission.isHarmlessVolumeOption(option)) {
                policy.requireVolumes("the volume option " + Problems.quote(option));
            }
        }
        // A host's path keeps its label, which the node's own programs may need.
        boolean own = Path.of(source)
                .startsWith(TaskDirectory.of(launch.directory()).allocation().root());
        if (own && config.find("selinux_label") != null && Collections.disjoint(options, Set.of("z", "Z", "O"))) {
            options.add(Path.of(source).startsWith(launch.directory().shared()) ? "z" : config.text("selinux_label"));
        }
        return source + ":" + parts.get(1) + (options.isEmpty() ? "" : ":" + String.join(",", options));
    }

    private static Mount bind(String source, String target) {
        return new Mount().withType(MountType.BIND).withSource(source).withTarget(target);
    }

    private static Mount hostVolume(TaskLaunchRequest.Mount volume) {
        return bind(volume.source().toString(), targetOf(volume))
                .withReadOnly(volume.readOnly())
                .withBindOptions(propagating(propagationOf(volume)));
    }

    /** The engine relabels only what is given in its older form, as text with colons. */
    private static Bind relabelled(TaskLaunchRequest.Mount volume) {
        if ((volume.source() + volume.destination()).contains(":")) {
            throw new DockerTaskConfig.InvalidConfigException(
                    "a volume with selinux_label cannot have a colon in its path");
        }
        return Bind.parse("%s:%s:%s,%s,%s"
                .formatted(
                        volume.source(),
                        targetOf(volume),
                        volume.readOnly() ? "ro" : "rw",
                        volume.selinuxLabel(),
                        propagationOf(volume)));
    }

    private static String targetOf(TaskLaunchRequest.Mount volume) {
        return volume.destination().replaceFirst("^/*", "/");
    }

    private static String propagationOf(TaskLaunchRequest.Mount volume) {
        return switch (volume.propagation()) {
            case "host-to-task" -> "rslave";
            case "bidirectional" -> "rshared";
            default -> "rprivate";
        };
    }

    private Bind volume(String text) {
        String[] parts = text.split(":", 2);
        if (parts.length < 2 || parts[0].isEmpty()) {
            throw new DockerTaskConfig.InvalidConfigException(
                    "the volume " + Problems.quote(text) + " must be of the form source:target");
        }
        boolean named = config.find("volume_driver") != null && !parts[0].startsWith("/");
        String source = named ? namedVolume(parts[0]) : hostPath(parts[0]);
        try {
            Bind bind = Bind.parse(source + ":" + parts[1]);
            if (bind.getPath().equals(source)) {
                return bind;
            }
        } catch (IllegalArgumentException _) {
            // Refused below.
        }
        throw new DockerTaskConfig.InvalidConfigException(
                "cannot read the volume " + Problems.quote(text) + "; use a mount block");
    }

    private Mount mount(DockerTaskConfig block) {
        Mount mount = new Mount().withTarget(block.text("target")).withReadOnly(block.flag("readonly"));
        return switch (block.text("type")) {
            case "bind" ->
                mount.withType(MountType.BIND)
                        .withSource(hostPath(block.text("source")))
                        .withBindOptions(propagating(
                                requireNonNullElse(block.block("bind_options").find("propagation"), "rprivate")));
            case "tmpfs" ->
                mount.withType(MountType.TMPFS)
                        .withTmpfsOptions(new TmpfsOptions()
                                .withSizeBytes(block.block("tmpfs_options").number("size", 0))
                                .withMode((int) block.block("tmpfs_options").number("mode", 0)));
            case "volume", "" ->
                mount.withType(MountType.VOLUME)
                        .withSource(namedVolume(block.text("source")))
                        .withVolumeOptions(volumeOptions(block.block("volume_options")));
            default -> throw new DockerTaskConfig.InvalidConfigException("a mount's type is bind, volume or tmpfs");
        };
    }

    private static VolumeOptions volumeOptions(DockerTaskConfig options) {
        DockerTaskConfig driver = options.block("driver_config");
        return new VolumeOptions()
                .withNoCopy(options.flag("no_copy"))
                .withLabels(options.pairs("labels"))
                .withDriverConfig(
                        driver.values().isEmpty()
                                ? null
                                : new Driver().withName(driver.text("name")).withOptions(driver.pairs("options")));
    }

    private static BindOptions propagating(String mode) {
        return Stream.of(BindPropagation.values())
                .filter(known -> known.name().replace("_", "").equalsIgnoreCase(mode))
                .map(new BindOptions()::withPropagation)
                .findFirst()
                .orElseThrow(() ->
                        new DockerTaskConfig.InvalidConfigException("unknown propagation " + Problems.quote(mode)));
    }

    /** Needs {@code --docker-volumes}, because a volume driver can be told to mount any path of the host. */
    private String namedVolume(String name) {
        policy.requireVolumes("the volume " + Problems.quote(name));
        return name;
    }

    /** Links are resolved here, or the engine would follow one that an earlier run left, wherever it leads. */
    private String hostPath(String source) {
        Path given = launch.directory().root().resolve(source).normalize();
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(TaskDirectory.of(launch.directory()))) {
            if (given.startsWith(
                    TaskDirectory.of(launch.directory()).allocation().root())) {
                return files.createDirectories(files.locate(given.toString())).toString(); // unless it exists
            }
        } catch (IOException _) {
            // The path leads outside the task's directories, so it counts as a host path.
        }
        policy.requireVolumes("the host path " + Problems.quote(source));
        return given.toString();
    }
}
