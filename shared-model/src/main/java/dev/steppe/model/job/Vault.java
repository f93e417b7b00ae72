package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.util.List;

/** How a task gets its Vault token. */
public record Vault(
        String role,
        List<String> policies,
        String cluster,
        String namespace,
        @Default("true") boolean env,
        boolean disableFile,
        boolean allowTokenExpiration,
        @Default("restart") SecretChangeMode changeMode,
        @Default("SIGHUP") String changeSignal) {}
