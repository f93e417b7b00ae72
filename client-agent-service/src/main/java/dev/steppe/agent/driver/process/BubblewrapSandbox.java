package dev.steppe.agent.driver.process;

import com.sun.security.auth.module.UnixSystem;
import dev.steppe.agent.driver.process.launch.LauncherScriptCommandLine;
import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.CgroupManager;
import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.agent.workspace.environment.TaskEnvironmentFactory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Builds the commands that put a process in a task's own mount, PID and IPC namespaces, with the task's directory as
 * its root. Bubblewrap makes them around an idle process, {@code nsenter} joins them, and {@code setpriv} then gives up
 * root. The task is no child of bubblewrap, whose children may be denied every capability, even that of changing user.
 */
@Component
final class BubblewrapSandbox {
    private static final String SCRIPT_INSIDE = "/.steppe/launcher.pl";
    private static final String DEFAULT_USER = "nobody";
    private static final String DEFAULT_CAPABILITY = "net_bind_service";
    private static final int MAX_PIDS = 4_194_304;

    private final TaskProcessLauncher launcher;
    private final ProcessDriverSettings settings;
    private final CgroupManager cgroups;
    private final Optional<String> unavailableReason;

    BubblewrapSandbox(TaskProcessLauncher launcher, ProcessDriverSettings settings) {
        this.launcher = launcher;
        this.settings = settings;
        if (settings.execPidsLimit() < 0 || settings.execPidsLimit() > MAX_PIDS) {
            throw new StartupException("--exec-pids-limit must be from 1 to " + MAX_PIDS + ", or 0 for no limit");
        }
        this.cgroups = CgroupManager.ofThisMachine(settings.execPidsLimit());
        this.unavailableReason = findUnavailableReason();
    }

    Optional<String> unavailableReason() {
        return unavailableReason;
    }

    /**
     * Creates the run's cgroups, and returns the command line that starts the task in a new sandbox.
     * {@code extraHostPaths} are mounted in addition to {@code --exec-paths}.
     */
    LauncherScriptCommandLine create(ProcessLaunchSpec spec, List<String> command, List<Path> extraHostPaths)
            throws IOException, TaskStartException {
        List<String> sandbox = new ArrayList<>(List.of(program("bwrap"), "--cap-drop", "ALL"));
        sandbox.addAll(mounts(spec, extraHostPaths));
        for (String namespace : List.of("pid", "ipc")) {
            if (isPrivate(spec, namespace)) {
                sandbox.add("--unshare-" + namespace);
            } else {
                requirePrivileged(namespace + "_mode = \"host\"");
            }
        }
        sandbox.addAll(isPrivate(spec, "pid") ? List.of("--as-pid-1", "--") : List.of("--"));
        // The supervisor enters the PID namespace itself, so that the task is its own child.
        List<String> wrapper = nsenterCommand(spec);

        launcher.directoryOf(spec.runId()).recordCgroups(cgroups.directories(spec.runId(), spec.share()));
        cgroups.create(spec.runId(), spec.share());
        return commandLine(spec, command, wrapper).withSandbox(sandbox);
    }

    LauncherScriptCommandLine join(ProcessLaunchSpec spec, List<String> command)
            throws IOException, TaskStartException {
        // Join the idle process, not the task. The task may have moved into namespaces of its own, which root must not
        // enter.
        TaskSupervisorControlDirectory run = launcher.directoryOf(spec.runId());
        Optional<ProcessHandle> target = run.hasIdleProcess()
                ? run.idleProcess()
                : run.mainProcess().flatMap(main -> isPrivate(spec, "pid") ? main.parent() : Optional.of(main));
        long pid =
                target.orElseThrow(() -> new IOException("the task has ended")).pid();
        return commandLine(spec, command, nsenterCommand(spec, "--target=" + pid, "--pid"));
    }

    private List<String> nsenterCommand(ProcessLaunchSpec spec, String... options)
            throws IOException, TaskStartException {
        List<String> wrapper = new ArrayList<>(List.of(program("nsenter"), "--mount", "--ipc", "--root"));
        wrapper.addAll(List.of(options));
        wrapper.addAll(dropPrivileges(spec));
        return wrapper;
    }

    private LauncherScriptCommandLine commandLine(ProcessLaunchSpec spec, List<String> command, List<String> wrapper) {
        Map<String, String> variables = new HashMap<>(spec.variables());
        variables.putIfAbsent("HOME", TaskEnvironmentFactory.TaskPaths.ISOLATED.local());
        return new LauncherScriptCommandLine(
                command,
                variables,
                spec.workDir(Path.of("/")).toString(),
                "",
                launcher.directoryOf(spec.runId()).cgroups(),
                List.of(),
                wrapper);
    }

    private List<String> mounts(ProcessLaunchSpec spec, List<Path> extraHostPaths)
            throws IOException, TaskStartException {
        TaskDirectory directory = spec.directory();
        List<String> arguments =
                new ArrayList<>(List.of("--bind", directory.root().toString(), "/"));
        Path ownEtc = directory.root().resolve("etc");
        Map<String, Path> replacements = replacementsInEtc(spec);
        for (Path path : Stream.concat(settings.execPaths().stream(), extraHostPaths.stream())
                .filter(Files::exists)
                // The C library would ask systemd's resolver through its socket there, and not read resolv.conf.
                .filter(path -> replacements.isEmpty() || !path.equals(Path.of("/run/systemd/resolve")))
                .toList()) {
            arguments.addAll(
                    path.equals(SandboxEtcMounts.ETC) && (SandboxEtcMounts.areNeeded(ownEtc) || !replacements.isEmpty())
                            ? SandboxEtcMounts.merge(path, ownEtc, replacements)
                            : bind(path, path.toString(), true));
        }
        arguments.addAll(
                bind(directory.allocation().shared(), TaskEnvironmentFactory.TaskPaths.ISOLATED.shared(), false));
        arguments.addAll(bind(launcher.script(), SCRIPT_INSIDE, true));
        arguments.addAll(List.of(
                "--ro-bind", "/sys", "/sys", "--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm"));
        for (TaskLaunchRequest.Mount mount : spec.mounts()) {
            if (!isVisibleAlready(mount)) {
                arguments.addAll(bind(mount.source(), destination(spec, mount.destination()), mount.readOnly()));
            }
        }
        for (TaskLaunchRequest.Device device : spec.devices()) {
            Path inside = Path.of(destination(spec, device.destination()));
            arguments.addAll(List.of(
                    "--dir",
                    String.valueOf(inside.getParent()),
                    "--dev-bind",
                    device.source().toString(),
                    inside.toString()));
        }
        return arguments;
    }

    /** As a device's libraries usually are. */
    private boolean isVisibleAlready(TaskLaunchRequest.Mount mount) {
        return mount.readOnly()
                && mount.source().toString().equals(mount.destination())
                && settings.execPaths().stream().anyMatch(mount.source()::startsWith);
    }

    /** A mount over the host's own file would not do: the kernel drops it when the host replaces that file. */
    private Map<String, Path> replacementsInEtc(ProcessLaunchSpec spec) throws IOException {
        Network.Dns resolver = spec.resolver();
        if (resolver == null) {
            return Map.of();
        }
        Path file = Files.createDirectories(launcher.directoryOf(spec.runId()).path())
                .resolve("resolv.conf");
        Files.writeString(file, ResolvConf.format(resolver));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        Path namespace = spec.networkNamespace();
        Path hosts = namespace == null ? null : GroupNetwork.hostsFileBeside(namespace);
        return hosts != null && Files.exists(hosts)
                ? Map.of("resolv.conf", file, "hosts", hosts)
                : Map.of("resolv.conf", file);
    }

    /** Creates the mount point's parent explicitly, because bubblewrap would make it accessible only to root. */
    private static List<String> bind(Path source, String destination, boolean readOnly) {
        String parent = String.valueOf(Path.of(destination).getParent());
        return List.of("--dir", parent, readOnly ? "--ro-bind" : "--bind", source.toString(), destination);
    }

    /** Bubblewrap makes the mount point as root, so it must not be led elsewhere by a link that the task has made. */
    private String destination(ProcessLaunchSpec spec, String wanted) throws TaskStartException {
        Path root = Path.of("/");
        Path inside = root.resolve(wanted).normalize();
        // What runs as root inside the sandbox must come from the host, never from a volume that a task can write to.
        boolean coversSystem = Stream.concat(settings.execPaths().stream(), Stream.of(Path.of(SCRIPT_INSIDE)))
                .anyMatch(hostPath -> hostPath.startsWith(inside) || inside.startsWith(hostPath));
        if (coversSystem) {
            throw TaskStartException.fatal(
                    TaskStartException.DRIVER,
                    "cannot mount a volume at " + Problems.quote(inside) + ", which shows the host's own files");
        }
        TaskDirectory directory = spec.directory();
        Path onHost = inside.startsWith(TaskEnvironmentFactory.TaskPaths.ISOLATED.shared())
                ? directory.allocation().root()
                : directory.root();
        for (Path name : inside) {
            onHost = onHost.resolve(name);
            if (Files.isSymbolicLink(onHost)) {
                throw TaskStartException.fatal(
                        TaskStartException.DRIVER,
                        "cannot mount a volume at " + Problems.quote(inside) + ", which leads through a link");
            }
        }
        return inside.toString();
    }

    private List<String> dropPrivileges(ProcessLaunchSpec spec) throws IOException, TaskStartException {
        String user = spec.user().isEmpty() ? DEFAULT_USER : spec.user();
        String userId = lookUpId("-u", user);
        if (userId.equals("0")) {
            requirePrivileged("running as root");
        }
        String retained =
                capabilities(spec).stream().map(name -> ",+" + name).collect(Collectors.joining("", "-all", ""));
        return List.of(
                "--",
                program("setpriv"),
                "--reuid=" + userId,
                "--regid=" + lookUpId("-g", user),
                "--init-groups",
                "--bounding-set=" + retained,
                "--inh-caps=" + retained,
                "--ambient-caps=" + retained,
                "--no-new-privs",
                "--",
                launcher.perl(),
                SCRIPT_INSIDE,
                "run");
    }

    private Set<String> capabilities(ProcessLaunchSpec spec) throws TaskStartException {
        Set<String> allowed = capabilityNames(settings.execCapabilities());
        Set<String> dropped = capabilityNames(spec.texts("cap_drop"));
        Set<String> retained = new TreeSet<>();
        if (allowed.contains(DEFAULT_CAPABILITY) && !dropped.contains("all") && !dropped.contains(DEFAULT_CAPABILITY)) {
            retained.add(DEFAULT_CAPABILITY);
        }
        for (String added : capabilityNames(spec.texts("cap_add"))) {
            if (!allowed.contains(added) && !allowed.contains("all")) {
                throw TaskStartException.fatal(
                        TaskStartException.DRIVER,
                        "this node does not allow the capability " + Problems.quote(added)
                                + "; see the agent's --exec-capabilities");
            }
            retained.add(added);
        }
        return retained;
    }

    private void requirePrivileged(String what) throws TaskStartException {
        if (!settings.execPrivileged()) {
            throw TaskStartException.fatal(
                    TaskStartException.DRIVER,
                    "this node does not allow " + what + "; see the agent's --exec-privileged");
        }
    }

    private static Set<String> capabilityNames(List<String> names) {
        return names.stream()
                .map(name -> name.toLowerCase(Locale.ROOT).replaceFirst("^cap_", ""))
                .collect(Collectors.toSet());
    }

    private static boolean isPrivate(ProcessLaunchSpec spec, String namespace) {
        return !spec.text(namespace + "_mode").equals("host");
    }

    private static String lookUpId(String option, String user) throws IOException, TaskStartException {
        try {
            return HostProgramRunner.output(new ProcessBuilder(program("id"), option, "--", user))
                    .strip();
        } catch (HostProgramRunner.ProgramFailedException _) {
            throw TaskStartException.fatal(
                    TaskStartException.DRIVER, "no such user on this node: " + Problems.quote(user));
        }
    }

    private static String program(String name) {
        return HostProgramRunner.find(name).map(Path::toString).orElse(name);
    }

    private static Optional<String> findUnavailableReason() {
        if (!TaskProcessLauncher.canEnterNamespaces() || new UnixSystem().getUid() != 0) {
            return Optional.of("isolation needs an agent that runs as root on Linux");
        }
        if (Stream.of("bwrap", "nsenter", "setpriv")
                .map(HostProgramRunner::find)
                .anyMatch(Optional::isEmpty)) {
            return Optional.of("isolation needs bwrap, nsenter and setpriv; install bubblewrap and util-linux");
        }
        return Optional.empty();
    }
}
