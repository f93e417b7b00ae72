package dev.steppe.agent.process;

import com.sun.security.auth.module.UnixSystem;
import dev.steppe.agent.driver.Launch;
import dev.steppe.agent.driver.TaskFailure;
import dev.steppe.agent.environment.Variables;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.model.Problems;
import dev.steppe.model.allocation.Grant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Builds the commands that put a process in a task's own mount, PID and IPC namespaces, with the task's directory as
 * its root. Bubblewrap makes them, {@code nsenter} joins them, and {@code setpriv} then gives up root.
 */
@Component
final class Sandbox {
    private static final String SCRIPT_INSIDE = "/.steppe/launcher.pl";
    private static final String DEFAULT_USER = "nobody";
    private static final String DEFAULT_CAPABILITY = "net_bind_service";

    private final Launcher launcher;
    private final ProcessSettings settings;
    private final Cgroups cgroups = Cgroups.ofThisMachine();
    private final Optional<String> obstacle;

    Sandbox(Launcher launcher, ProcessSettings settings) {
        this.launcher = launcher;
        this.settings = settings;
        this.obstacle = probe(cgroups);
    }

    Optional<String> obstacle() {
        return obstacle;
    }

    /** Makes the run's cgroups. {@code alsoShown} are paths of the host that this task needs beyond the usual. */
    Invocation create(Launch launch, List<String> command, List<Path> alsoShown) throws IOException, TaskFailure {
        List<String> wrapper = new ArrayList<>(List.of(program("bwrap"), "--die-with-parent"));
        wrapper.addAll(mounts(launch, alsoShown));
        for (String namespace : List.of("pid", "ipc")) {
            if (isPrivate(launch, namespace)) {
                wrapper.add("--unshare-" + namespace);
            } else {
                requirePrivileged(namespace + "_mode = \"host\"");
            }
        }
        wrapper.addAll(dropPrivileges(launch));
        launcher.directoryOf(launch).noteCgroups(cgroups.directories(launch.runId(), launch.share()));
        cgroups.create(launch.runId(), launch.share());
        return invocation(launch, command, wrapper).withWrapperDepth(isPrivate(launch, "pid") ? 2 : 1);
    }

    Invocation join(Launch launch, ProcessHandle main, List<String> command) throws IOException, TaskFailure {
        // The task may have moved into namespaces of its own making, which root must not enter; the sandbox's init
        // cannot.
        ProcessHandle target = isPrivate(launch, "pid")
                ? main.parent().orElseThrow(() -> new IOException("the task has ended"))
                : main;
        List<String> wrapper = new ArrayList<>(List.of(program("nsenter"), "--target", String.valueOf(target.pid())));
        wrapper.addAll(List.of("--mount", "--pid", "--ipc", "--root"));
        wrapper.addAll(dropPrivileges(launch));
        return invocation(launch, command, wrapper);
    }

    private Invocation invocation(Launch launch, List<String> command, List<String> wrapper) {
        Map<String, String> variables = new HashMap<>(launch.environment().variables());
        variables.putIfAbsent("HOME", Variables.Places.ISOLATED.local());
        List<Path> members = launcher.directoryOf(launch).cgroups().stream()
                .map(it -> it.resolve("cgroup.procs"))
                .toList();
        return new Invocation(command, variables, "/", "", members, wrapper, 0);
    }

    private List<String> mounts(Launch launch, List<Path> alsoShown) throws TaskFailure {
        TaskDirectory directory = launch.directory();
        List<String> words = new ArrayList<>(List.of("--bind", directory.root().toString(), "/"));
        Stream.concat(settings.execPaths().stream(), alsoShown.stream())
                .filter(Files::exists)
                .forEach(path -> words.addAll(bind(path, path.toString(), true)));
        words.addAll(bind(directory.allocation().shared(), Variables.Places.ISOLATED.shared(), false));
        words.addAll(bind(launcher.script(), SCRIPT_INSIDE, true));
        words.addAll(List.of(
                "--ro-bind", "/sys", "/sys", "--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm"));
        for (Launch.Mount mount : launch.mounts()) {
            words.addAll(bind(mount.source(), destination(launch, mount), mount.readOnly()));
        }
        return words;
    }

    /** Left to itself, bubblewrap would make the directories above the mount point for root alone. */
    private static List<String> bind(Path source, String destination, boolean readOnly) {
        String above = String.valueOf(Path.of(destination).getParent());
        return List.of("--dir", above, readOnly ? "--ro-bind" : "--bind", source.toString(), destination);
    }

    /** Bubblewrap makes the mount point as root, so it must not be led elsewhere by a link that the task has made. */
    private String destination(Launch launch, Launch.Mount mount) throws TaskFailure {
        Path root = Path.of("/");
        Path inside = root.resolve(mount.destination()).normalize();
        // What runs as root inside the sandbox must come from the host, never from a volume that a task can write to.
        boolean coversSystem = Stream.concat(settings.execPaths().stream(), Stream.of(Path.of(SCRIPT_INSIDE)))
                .anyMatch(shown -> shown.startsWith(inside) || inside.startsWith(shown));
        if (coversSystem) {
            throw TaskFailure.fatal(
                    TaskFailure.DRIVER,
                    "cannot mount a volume at " + Problems.quote(inside) + ", which shows the host's own files");
        }
        TaskDirectory directory = launch.directory();
        Path onHost = inside.startsWith(Variables.Places.ISOLATED.shared())
                ? directory.allocation().root()
                : directory.root();
        for (Path name : inside) {
            onHost = onHost.resolve(name);
            if (Files.isSymbolicLink(onHost)) {
                throw TaskFailure.fatal(
                        TaskFailure.DRIVER,
                        "cannot mount a volume at " + Problems.quote(inside) + ", which leads through a link");
            }
        }
        return inside.toString();
    }

    private List<String> dropPrivileges(Launch launch) throws TaskFailure {
        String user =
                launch.task().user().isEmpty() ? DEFAULT_USER : launch.task().user();
        String userId = lookUp("-u", user);
        if (userId.equals("0")) {
            requirePrivileged("running as root");
        }
        String kept =
                capabilities(launch).stream().map(name -> ",+" + name).collect(Collectors.joining("", "-all", ""));
        return List.of(
                "--",
                program("setpriv"),
                "--reuid=" + userId,
                "--regid=" + lookUp("-g", user),
                "--init-groups",
                "--bounding-set=" + kept,
                "--inh-caps=" + kept,
                "--ambient-caps=" + kept,
                "--no-new-privs",
                "--",
                launcher.perl(),
                SCRIPT_INSIDE,
                "run");
    }

    private Set<String> capabilities(Launch launch) throws TaskFailure {
        Set<String> allowed = capabilityNames(settings.execCapabilities());
        Set<String> dropped = capabilityNames(ProcessDriver.texts(launch, "cap_drop"));
        Set<String> kept = new TreeSet<>();
        if (allowed.contains(DEFAULT_CAPABILITY) && !dropped.contains("all") && !dropped.contains(DEFAULT_CAPABILITY)) {
            kept.add(DEFAULT_CAPABILITY);
        }
        for (String added : capabilityNames(ProcessDriver.texts(launch, "cap_add"))) {
            if (!allowed.contains(added) && !allowed.contains("all")) {
                throw TaskFailure.fatal(
                        TaskFailure.DRIVER,
                        "this node does not allow the capability " + Problems.quote(added)
                                + "; see the agent's --exec-capabilities");
            }
            kept.add(added);
        }
        return kept;
    }

    private void requirePrivileged(String what) throws TaskFailure {
        if (!settings.execPrivileged()) {
            throw TaskFailure.fatal(
                    TaskFailure.DRIVER, "this node does not allow " + what + "; see the agent's --exec-privileged");
        }
    }

    private static Set<String> capabilityNames(List<String> names) {
        return names.stream()
                .map(name -> name.toLowerCase(Locale.ROOT).replaceFirst("^cap_", ""))
                .collect(Collectors.toSet());
    }

    private static boolean isPrivate(Launch launch, String namespace) {
        return !ProcessDriver.text(launch, namespace + "_mode").equals("host");
    }

    private static String lookUp(String option, String user) throws TaskFailure {
        try {
            return Programs.output(new ProcessBuilder(program("id"), option, "--", user))
                    .strip();
        } catch (IOException _) {
            throw TaskFailure.fatal(TaskFailure.DRIVER, "no such user on this node: " + Problems.quote(user));
        }
    }

    private static String program(String name) {
        return Programs.find(name).map(Path::toString).orElse(name);
    }

    /** Only trying tells: a container, for one, may forbid namespaces or cgroups even to root. */
    private static Optional<String> probe(Cgroups cgroups) {
        if (!System.getProperty("os.name").equals("Linux") || new UnixSystem().getUid() != 0) {
            return Optional.of("isolation needs an agent that runs as root on Linux");
        }
        if (Stream.of("bwrap", "nsenter", "setpriv").map(Programs::find).anyMatch(Optional::isEmpty)) {
            return Optional.of("isolation needs bwrap, nsenter and setpriv; install bubblewrap and util-linux");
        }
        try {
            Programs.output(new ProcessBuilder(
                    program("bwrap"),
                    "--ro-bind",
                    "/",
                    "/",
                    "--unshare-pid",
                    "--unshare-ipc",
                    "--proc",
                    "/proc",
                    "--dev",
                    "/dev",
                    "--chmod",
                    "1777",
                    "/dev/shm",
                    "true"));
            String name = "probe-" + UUID.randomUUID();
            Grant.TaskShare share = new Grant.TaskShare(100, 10, 0, List.of());
            try {
                cgroups.create(name, share);
            } finally {
                Cgroups.remove(cgroups.directories(name, share));
            }
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of("this machine cannot isolate tasks: " + e.getMessage());
        }
    }
}
