package dev.steppe.agent.hooks.payload;

import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Task;
import java.io.IOException;
import java.util.Base64;
import java.util.Optional;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Writes the payload under {@code local/}, once and before other hooks, since a template may read it. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
final class DispatchPayloadHookFactory implements TaskHookFactory {
    private static final String WRITTEN = "payload";

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        Task.DispatchPayload wanted = task.task().dispatchPayload();
        String payload = task.group().assignment().job().payload();
        if (wanted == null || wanted.file().isEmpty() || payload == null) {
            return Optional.empty();
        }
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws TaskStartException {
                if (task.hookState(WRITTEN).isEmpty()) {
                    write(task.directory(), wanted.file(), payload);
                    task.saveHookState(WRITTEN, wanted.file());
                }
            }
        });
    }

    private static void write(TaskDirectory directory, String file, String payload) throws TaskStartException {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory)) {
            byte[] content = Base64.getDecoder().decode(payload);
            files.write(
                    files.locate("local/" + file), ConfinedTaskFileAccess.Access.mode(0644), out -> out.write(content));
        } catch (IOException | IllegalArgumentException e) {
            throw TaskStartException.fatal(
                    TaskStartException.SETUP,
                    "cannot write the payload to " + Problems.quote(file) + ": " + e.getMessage());
        }
    }
}
