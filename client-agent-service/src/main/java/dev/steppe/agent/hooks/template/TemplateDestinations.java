package dev.steppe.agent.hooks.template;

import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.SandboxPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a task's templates are written.
 *
 * @param mounted the paths that some task of the group has bind-mounted. A mount of a file keeps showing that very file,
 *     so it would miss a new one that is renamed into its place.
 */
record TemplateDestinations(Set<Path> files, Set<Path> mounted) {
    static TemplateDestinations of(TaskHookContext task) {
        TaskDirectory directory = task.directory();
        Set<Path> files = task.task().templates().stream()
                .flatMap(
                        template -> locate(directory, task.hostEnvironment().interpolate(template.destPath())).stream())
                .collect(Collectors.toSet());
        Set<Path> mounted = new HashSet<>();
        for (Task member : task.group().assignment().group().tasks()) {
            TaskDirectory own = directory.allocation().task(member.name());
            mountSources(task.environment().interpolate(member.config()))
                    .forEach(source -> locate(own, source).ifPresent(mounted::add));
        }
        if (SandboxPaths.applyTo(task.task().driver())) {
            files.stream()
                    .filter(file -> file.startsWith(directory.root().resolve("etc")))
                    .forEach(mounted::add);
        }
        return new TemplateDestinations(files, mounted);
    }

    /** Empty for a path outside the task, which whoever reads or writes it reports. */
    static Optional<Path> locate(TaskDirectory directory, String path) {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory)) {
            return Optional.of(files.locate(path));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    boolean contains(Path file) {
        return files.contains(file);
    }

    boolean isMountedAlone(Path file) {
        return mounted.contains(file);
    }

    /** The sources of a container's {@code volumes} and {@code mount} blocks. */
    private static Stream<String> mountSources(Map<String, Object> config) {
        return Stream.of("volumes", "mount", "mounts")
                .map(config::get)
                .<Object>flatMap(value -> value instanceof List<?> items ? items.stream() : Stream.ofNullable(value))
                .map(item -> item instanceof Map<?, ?> block
                        ? String.valueOf(block.get("source"))
                        : String.valueOf(item).split(":", 2)[0]);
    }
}
