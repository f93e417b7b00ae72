package dev.steppe.agent.hooks.vault;

import dev.steppe.model.protocol.VaultPath;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What the templates of one task read from a real Vault. They share each answer, so a certificate matches its key. */
public interface TaskSecrets {
    enum Action {
        READ,
        LIST,
        WRITE
    }

    record Request(Action action, VaultPath path, Map<String, String> data) {
        @Override
        public String toString() {
            return action + " " + path; // what is written may be secret
        }
    }

    /**
     * @param reply null if there is none, for the reason in {@code problem}
     * @param version differs whenever the secret or the problem does
     */
    record Reading(@Nullable JsonNode reply, String problem, String version) {
        @Override
        public String toString() {
            return "Reading[hidden]";
        }
    }

    /** Calls Vault the first time. From then on the answer is kept fresh, and this returns at once. */
    Reading read(Request request);

    /** Stops renewing and polling everything else. */
    void retainOnly(Set<Request> needed);

    /** The task's variables that hold its current token. */
    Map<String, String> environment();
}
