package dev.steppe.agent.driver.process;

import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.SandboxPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Shows a task's own {@code etc/} among the host's {@code /etc}. The task may add files but replace none, and may not
 * add those of {@link SandboxPaths#isReservedInEtc}: the program that gives up root starts inside the sandbox, and trusts
 * what it reads there.
 */
final class SandboxEtcMounts {
    static final Path ETC = Path.of("/etc");

    private SandboxEtcMounts() {}

    static boolean areNeeded(Path taskEtc) throws IOException {
        return Files.isDirectory(taskEtc, LinkOption.NOFOLLOW_LINKS)
                && !namesIn(taskEtc).isEmpty();
    }

    /** A mount point cannot be made in a read-only directory, so this rebuilds {@code host} entry by entry, with the agent's {@code replacements}. */
    static List<String> merge(Path host, Path own, Map<String, Path> replacements)
            throws IOException, TaskStartException {
        List<String> arguments = new ArrayList<>(List.of("--tmpfs", host.toString()));
        Set<String> added = areNeeded(own) ? namesIn(own) : Set.of();
        for (String name : namesIn(host)) {
            Path entry = host.resolve(name);
            if (!added.contains(name) && !replacements.containsKey(name)) {
                arguments.addAll(
                        Files.isSymbolicLink(entry)
                                ? List.of(
                                        "--symlink",
                                        Files.readSymbolicLink(entry).toString(),
                                        entry.toString())
                                : List.of("--ro-bind-try", entry.toString(), entry.toString()));
            }
        }
        for (String name : added) {
            arguments.addAll(add(host.resolve(name), own.resolve(name)));
        }
        replacements.forEach((name, file) -> arguments.addAll(
                List.of("--ro-bind", file.toString(), host.resolve(name).toString())));
        arguments.addAll(List.of("--remount-ro", host.toString()));
        return arguments;
    }

    private static List<String> add(Path host, Path own) throws IOException, TaskStartException {
        if (SandboxPaths.isReservedInEtc(host.getName(1).toString()) || Files.isSymbolicLink(own)) {
            throw refusal(host, "it is a link, or is read before the task gives up root");
        }
        if (!Files.exists(host, LinkOption.NOFOLLOW_LINKS)) {
            return List.of("--ro-bind", own.toString(), host.toString());
        }
        // A rebuilt directory is open to all, so one that is not must stay as it is.
        if (Files.isDirectory(own)
                && Files.isDirectory(host, LinkOption.NOFOLLOW_LINKS)
                && Files.getPosixFilePermissions(host).containsAll(PosixFilePermissions.fromString("------r-x"))) {
            return merge(host, own, Map.of());
        }
        throw refusal(host, "it would replace the node's own");
    }

    private static Set<String> namesIn(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.map(entry -> String.valueOf(entry.getFileName()))
                    .collect(Collectors.toCollection(TreeSet::new));
        }
    }

    private static TaskStartException refusal(Path path, String why) {
        return TaskStartException.fatal(
                TaskStartException.DRIVER,
                "cannot give the task its own " + Problems.quote(path) + ": " + why + "; put the file under local/");
    }
}
