package dev.steppe.agent.hooks.artifact;

import dev.steppe.agent.hooks.secrets.SecretsDirResetCounter;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.Artifact;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Fetches each artifact once in a task's life, before its templates, which may be among the files. */
@Component
@Order(10)
final class ArtifactHookFactory implements TaskHookFactory {
    private final ArtifactFetcher fetcher;

    ArtifactHookFactory(ArtifactSettings settings) {
        this.fetcher = new ArtifactFetcher(settings, System.getenv());
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        if (task.task().artifacts().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws TaskStartException, InterruptedException {
                fetchMissing(task);
            }
        });
    }

    private void fetchMissing(TaskHookContext task) throws TaskStartException, InterruptedException {
        List<Artifact> artifacts = task.task().artifacts();
        int fetchedCount = task.hookState("artifacts").map(Integer::valueOf).orElse(0);
        List<Integer> missing = IntStream.range(0, artifacts.size())
                .filter(index ->
                        index >= fetchedCount || !generation(task, index).equals(task.hookState("artifact." + index)))
                .boxed()
                .toList();
        if (!missing.isEmpty()) {
            task.emitEvent("Downloading Artifacts", "Client is downloading artifacts");
        }
        try {
            for (int index : missing) {
                fetcher.fetch(artifacts.get(index), task.hostEnvironment(), task.directory());
                generation(task, index).ifPresent(generation -> task.saveHookState("artifact." + index, generation));
                task.saveHookState("artifacts", String.valueOf(Math.max(fetchedCount, index + 1)));
            }
        } catch (IOException e) {
            throw TaskStartException.recoverable(
                    "Failed Artifact Download", "failed to download artifact: " + e.getMessage());
        }
    }

    /**
     * An artifact in secrets/ is lost at a reboot, so it counts as fetched only for the current generation of that
     * directory.
     */
    private static Optional<String> generation(TaskHookContext task, int index) {
        return SecretsDirResetCounter.of(
                task, task.task().artifacts().get(index).relativeDest());
    }
}
