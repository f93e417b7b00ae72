package dev.steppe.agent.artifact;

import dev.steppe.agent.driver.TaskFailure;
import dev.steppe.agent.hook.TaskContext;
import dev.steppe.agent.hook.TaskHook;
import dev.steppe.model.job.Artifact;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Fetches each artifact once in a task's life, before its templates, which may be among the files. */
@Component
@Order(10)
final class ArtifactHooks implements TaskHook.Factory {
    private final Fetcher fetcher;

    ArtifactHooks(ArtifactSettings settings) {
        this.fetcher = new Fetcher(settings);
    }

    @Override
    public Optional<TaskHook> create(TaskContext task) {
        if (task.task().artifacts().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws TaskFailure, InterruptedException {
                fetchMissing(task);
            }
        });
    }

    private void fetchMissing(TaskContext task) throws TaskFailure, InterruptedException {
        List<Artifact> artifacts = task.task().artifacts();
        int done = task.recall("artifacts").map(Integer::valueOf).orElse(0);
        if (done < artifacts.size()) {
            task.note("Downloading Artifacts", "Client is downloading artifacts");
        }
        try {
            for (; done < artifacts.size(); done++) {
                fetcher.fetch(artifacts.get(done), task.hostEnvironment(), task.directory());
                task.remember("artifacts", String.valueOf(done + 1));
            }
        } catch (IOException e) {
            throw TaskFailure.recoverable("Failed Artifact Download", "failed to download artifact: " + e.getMessage());
        }
    }
}
