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
        @Default("SIGHUP") String changeSignal) {
    public static final String DEFAULT_CLUSTER = "default";

    /** The attribute that a node has if it knows a Vault by that name. */
    public static String nodeAttribute(String cluster) {
        return "vault." + cluster + ".address";
    }

    public String clusterOrDefault() {
        return cluster.isEmpty() ? DEFAULT_CLUSTER : cluster;
    }
}
