package dev.steppe.agent.api.task;

import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.store.AgentStore;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Opens {@code secrets/api.sock} for every task, and again when a new agent process adopts it. */
@Component
@Order(5)
final class TaskApiHookFactory implements TaskHookFactory {
    private static final Logger log = LoggerFactory.getLogger(TaskApiHookFactory.class);

    private final TaskApiConnector connector;
    private final AgentStore store;

    TaskApiHookFactory(TaskApiConnector connector, AgentStore store) {
        this.connector = connector;
        this.store = store;
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return Optional.of(new TaskHook() {
            private @Nullable TaskApiSocket socket;

            // Anew each time, since the last run may have deleted the file.
            @Override
            public void beforeStart() {
                close();
                try {
                    if (store.featureVersion() >= 2) {
                        socket = new TaskApiSocket(task.directory(), connector);
                    }
                } catch (IOException e) { // few tasks use the socket, so the task starts without it
                    log.warn(
                            "A task of allocation {} has no api.sock: {}",
                            task.group().assignment().id(),
                            e.toString());
                }
            }

            @Override
            public void adopted() {
                beforeStart();
            }

            @Override
            public void close() {
                Optional.ofNullable(socket).ifPresent(TaskApiSocket::close);
                socket = null;
            }
        });
    }
}
