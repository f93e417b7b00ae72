package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.vault.TaskSecrets.Action;
import dev.steppe.agent.hooks.vault.TaskSecrets.Request;
import dev.steppe.agent.hooks.vault.VaultException.Kind;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.VaultPath;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns a template's request into Vault's, for which version 2 of the key-value store needs another path. Thread-safe. */
final class VaultSecretFetcher {
    private static final Set<String> VERSION_2_ROUTES = Set.of("data", "metadata", "subkeys");

    private final VaultClient client;
    /** Whether each mount that has been seen is a key-value store of version 2. */
    private final Map<List<String>, Boolean> mounts = new ConcurrentHashMap<>();

    VaultSecretFetcher(VaultClient client) {
        this.client = client;
    }

    JsonNode fetch(String token, Request request) throws VaultException, InterruptedException {
        List<String> steps = new ArrayList<>(request.path().steps());
        int mount = lengthOfVersion2Mount(token, request.path());
        if (mount > 0 && (steps.size() == mount || !VERSION_2_ROUTES.contains(steps.get(mount)))) {
            steps.add(mount, request.action() == Action.LIST ? "metadata" : "data");
        }
        VaultPath path = new VaultPath(
                steps,
                request.action() == Action.LIST ? "list=true" : request.path().query());
        try {
            if (request.action() != Action.WRITE) {
                return client.get(token, path);
            }
            ObjectNode data = Json.object();
            request.data().forEach(data::put);
            boolean wrapped = mount > 0 && steps.get(mount).equals("data");
            return client.put(token, path.toString(), wrapped ? Json.object().set("data", data) : data);
        } catch (VaultException e) {
            if (e.kind() != Kind.UNAVAILABLE) {
                mounts.keySet().removeIf(known -> startsWith(steps, known)); // It may have been upgraded.
            }
            if (e.kind() == Kind.NOT_FOUND && request.action() == Action.LIST) {
                return Json.object();
            }
            throw e;
        }
    }

    /** Returns the reply that has the new {@code lease_duration}. A secret may be a token, which renews itself. */
    JsonNode renew(String token, JsonNode secret, Lease lease) throws VaultException, InterruptedException {
        ObjectNode request = Json.object().put("increment", lease.full().toSeconds());
        JsonNode auth = secret.path("auth");
        return auth.isObject()
                ? client.put(auth.path("client_token").asString(""), "auth/token/renew-self", request)
                        .path("auth")
                : client.put(token, "sys/leases/renew", request.set("lease_id", secret.path("lease_id")));
    }

    /** 0 for any other mount, and for one that the token may not ask about. */
    private int lengthOfVersion2Mount(String token, VaultPath path) throws VaultException, InterruptedException {
        for (Map.Entry<List<String>, Boolean> known : mounts.entrySet()) {
            if (startsWith(path.steps(), known.getKey())) {
                return known.getValue() ? known.getKey().size() : 0;
            }
        }
        JsonNode found;
        try {
            found = client.get(token, VaultPath.parse("sys/internal/ui/mounts/" + path.path()))
                    .path("data");
        } catch (VaultException e) {
            if (e.kind() == Kind.UNAVAILABLE) {
                throw e;
            }
            return 0;
        }
        List<String> mount = VaultPath.parse(found.path("path").asString("")).steps();
        // A path may start with a namespace, which the mount's own path leaves out.
        int start = Collections.indexOfSubList(path.steps(), mount);
        if (mount.isEmpty() || start < 0) {
            return 0;
        }
        boolean version2 = found.path("options").path("version").asString("").equals("2");
        mounts.put(List.copyOf(path.steps().subList(0, start + mount.size())), version2);
        return version2 ? start + mount.size() : 0;
    }

    private static boolean startsWith(List<String> steps, List<String> prefix) {
        return steps.size() >= prefix.size() && steps.subList(0, prefix.size()).equals(prefix);
    }
}
