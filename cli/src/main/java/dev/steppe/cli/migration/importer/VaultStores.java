package dev.steppe.cli.migration.importer;

import static dev.steppe.cli.migration.importer.SourceObject.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.jobspec.JobFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads Vault's key-value stores and policies. It remembers mounts and policies, so it is for one thread, but for {@link #items}. */
final class VaultStores {
    /** @param path ends in a slash */
    record Mount(String path, String type, boolean versioned) {
        /** Where the API has what a template calls {@code asked}. {@code section} is data or metadata. */
        String apiPath(String section, String asked) {
            String rest = asked.substring(Math.min(path.length(), asked.length()));
            return !versioned || rest.startsWith(section + "/") ? asked : path + section + "/" + rest;
        }

        /** The secret {@code name} in a folder that {@link #apiPath} gave. */
        String child(String folder, String name) {
            return (versioned ? path + "data" + folder.substring((path + "metadata").length()) : folder) + name;
        }
    }

    private final ApiClient vault;
    private final List<Mount> mounts = new ArrayList<>();
    private final Map<String, String> policies = new HashMap<>();

    VaultStores(ApiClient vault) {
        this.vault = vault;
    }

    String address() {
        return vault.address();
    }

    /** The first request to Vault, so it is not patient. */
    void checkToken() {
        try {
            vault.get(ApiPath.of("sys/internal/ui/mounts"));
            if (vault.token().isEmpty()) {
                throw new CommandFailedException("-vault needs a token in VAULT_TOKEN");
            }
        } catch (ApiRequestException error) {
            throw !error.wasAnswered()
                    ? error
                    : new CommandFailedException(
                            "Vault at %s answered %d; check -vault and VAULT_TOKEN, and that it is unsealed and the active one"
                                    .formatted(vault, error.status()));
        }
    }

    /** Asked before any read, since a read of another engine would make a secret. */
    Mount storeOf(String path) {
        Mount mount = mounts.stream()
                .filter(it -> (path + "/").startsWith(it.path()))
                .findFirst()
                .orElse(null);
        if (mount == null) {
            JsonNode found;
            try {
                found = vault.get(ApiPath.ofTree("sys/internal/ui/mounts", path))
                        .path("data");
            } catch (ApiRequestException error) {
                throw error.isForbidden() || error.status() == 400
                        ? new SourceObject.LeftOutException("Vault has no store there that its token may read")
                        : error;
            }
            mount = new Mount(
                    text(found, "path"),
                    text(found, "type"),
                    text(found.path("options"), "version").equals("2"));
            if (!mount.path().endsWith("/")) {
                throw new SourceObject.LeftOutException("Vault does not say which engine is there");
            }
            mounts.add(mount);
        }
        if (!Set.of("kv", "generic").contains(mount.type())) {
            throw new SourceObject.LeftOutException(
                    "Vault's %s engine makes it, so it needs a real Vault".formatted(mount.type()));
        }
        return mount;
    }

    /** The names in a folder. Those of folders end in a slash. */
    List<String> names(String folder) {
        return vault.find(ApiPath.ofTree("", folder).with("list", true)).stream()
                .flatMap(reply -> reply.at("/data/keys").valueStream())
                .map(JsonNode::asString)
                .toList();
    }

    JsonNode items(Mount mount, String apiPath) {
        return vault.get(ApiPath.ofTree("", apiPath)).at(mount.versioned() ? "/data/data" : "/data");
    }

    /** The rules of a token with these policies, which also has the default one. A policy that is gone has no rules. */
    VaultPolicy policy(List<String> names) {
        try {
            return VaultPolicy.parse(Stream.concat(names.stream(), Stream.of("default"))
                    .map(name -> policies.computeIfAbsent(
                            name,
                            _ -> vault.find(ApiPath.of("sys/policy/{}", name))
                                    .map(reply -> text(reply.path("data"), "rules"))
                                    .orElse("")))
                    .toList());
        } catch (JobFileException e) {
            throw new SourceObject.LeftOutException("its policies in Vault cannot be read: " + e.getMessage());
        } catch (ApiRequestException error) {
            throw !error.isForbidden()
                    ? error
                    : new SourceObject.LeftOutException(
                            "Vault's token may not read sys/policy/*, which says what the task may read");
        }
    }
}
