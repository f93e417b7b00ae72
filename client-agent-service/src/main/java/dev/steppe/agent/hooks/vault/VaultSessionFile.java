package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lets the next agent process go on with a task's token and leases, so that the task need not restart. The file is in
 * secrets/, which is in memory and ends with the allocation. The task can reach it, so it is encrypted with the node's key.
 */
final class VaultSessionFile {
    private static final int MAX_BYTES = 16 * 1024 * 1024;

    private final TaskHookContext task;
    private final AgentStore store;
    private final Path path;
    private @Nullable Session written;

    /**
     * @param vault the address and namespace that the token is for, and must not be sent beyond
     * @param tokenInUse the one that the running task was started with or told of
     */
    record Session(
            String vault, VaultTokenKeeper.Token token, String tokenInUse, List<VaultSecretCache.Issued> secrets) {
        @Override
        public String toString() {
            return "Session[hidden]";
        }
    }

    VaultSessionFile(TaskHookContext task, AgentStore store) {
        this.task = task;
        this.store = store;
        this.path = task.directory().secrets().resolve(".vault-session");
    }

    Optional<Session> read() {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(task.directory());
                InputStream in = files.open(path)) {
            return store.decrypt(owner(), in.readNBytes(MAX_BYTES))
                    .map(json -> Json.MAPPER.readValue(json, Session.class));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** A failure costs the task no more than a new token after the agent's next restart. */
    void write(Session session) {
        if (session.equals(written)) {
            return;
        }
        byte[] encrypted = store.encrypt(owner(), Json.bytes(session));
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(task.directory())) {
            files.write(
                    path, ConfinedTaskFileAccess.Access.mode(Integer.parseInt("600", 8)), out -> out.write(encrypted));
            written = session;
        } catch (IOException _) {
            written = null;
        }
    }

    private String owner() {
        return "vault/" + task.group().assignment().id() + "/" + task.task().name();
    }
}
