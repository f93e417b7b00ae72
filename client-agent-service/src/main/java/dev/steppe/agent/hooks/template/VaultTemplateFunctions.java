package dev.steppe.agent.hooks.template;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import dev.steppe.agent.hooks.vault.TaskSecrets;
import dev.steppe.agent.hooks.vault.TaskSecrets.Action;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTypedMap;
import dev.steppe.gotemplate.TemplateFunction;
import dev.steppe.gotemplate.TemplateStruct;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.VaultPath;
import dev.steppe.model.variable.Variable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The functions that read Vault, in the shapes that consul-template gives its answers.
 *
 * @param vault null where variables stand in for its key-value store
 */
record VaultTemplateFunctions(
        TemplateRenderDependencies inputs, @Nullable TaskSecrets vault) {
    private static final int MAX_PATH_LENGTH = 1_024;

    void addTo(FunctionRegistry functions) {
        functions.add("secret", 1, Integer.MAX_VALUE, args -> {
            VaultPath path = path("secret", args);
            return vault == null
                    ? variable(path, args)
                    : ask(vault, args.size() > 1 ? Action.WRITE : Action.READ, path, args)
                            .map(reply -> secret(reply, members(reply.path("data"), args), args))
                            .orElse(null);
        });
        functions.add("secrets", 1, args -> {
            VaultPath path = path("secrets", args);
            return vault == null
                    ? variableNames(path)
                    : ask(vault, Action.LIST, path, args).stream()
                            .flatMap(reply -> reply.path("data").path("keys").valueStream())
                            .map(key -> key.asString(""))
                            .sorted()
                            .toList();
        });
        functions.add("pkiCert", 1, Integer.MAX_VALUE, args -> {
            VaultPath path = path("pkiCert", args);
            return ask(requireNonNull(vault), Action.WRITE, path, args)
                    .map(reply -> certificate(reply.path("data")))
                    .orElse(null);
        });
    }

    private VaultPath path(String function, FunctionArguments args) {
        VaultPath path = VaultPath.parse(args.text(0));
        if (path.steps().isEmpty()
                || path.steps().contains("..")
                || args.text(0).length() > MAX_PATH_LENGTH) {
            throw args.error("a path has 1 to " + MAX_PATH_LENGTH + " characters, and no \"..\"");
        }
        Optional<String> need = path.whyVaultIsNeeded(function, args.size());
        if (vault == null && need.isPresent()) {
            throw args.error("%s needs a real Vault, since it %s; this node has no --vault-address"
                    .formatted(Problems.quote(path), need.get()));
        }
        return path;
    }

    private Optional<JsonNode> ask(TaskSecrets secrets, Action action, VaultPath path, FunctionArguments args) {
        // What has not been read yet looks empty, and nothing made from that may be sent to Vault.
        if (!inputs.allAnswered()
                || (action == Action.WRITE && !inputs.missing().isEmpty())) {
            return Optional.empty();
        }
        Map<String, String> data = new TreeMap<>();
        for (int i = 1; i < args.size(); i++) {
            String[] pair = args.text(i).strip().split("=", 2);
            if (pair.length == 2) {
                data.put(pair[0].strip(), pair[1].strip());
            } else if (!pair[0].isEmpty()) {
                throw args.error("argument " + (i + 1) + " must have the form key=value");
            }
        }
        TaskSecrets.Reading reading = inputs.readSecret(new TaskSecrets.Request(action, path, data), secrets);
        if (reading.reply() == null) {
            inputs.markMissing("secret %s (%s)".formatted(Problems.quote(path), reading.problem()));
        }
        return Optional.ofNullable(reading.reply());
    }

    /** Without {@code data/} a path could be meant for either version of the store, so the answer has both shapes. */
    private @Nullable TemplateStruct variable(VaultPath path, FunctionArguments args) {
        List<Variable> found =
                inputs.read(Lookup.Kind.VARIABLE, path.variable()).variables();
        if (found.isEmpty()) {
            inputs.markMissing("variable %s, which stands in for the secret %s on a node without Vault"
                    .formatted(Problems.quote(path.variable()), Problems.quote(path)));
            return null;
        }
        Variable variable = found.getFirst();
        ObjectNode versioned = Json.object();
        variable.items().forEach(versioned.putObject("data")::put);
        versioned
                .putObject("metadata")
                .put("version", variable.modifyIndex())
                .put(
                        "created_time",
                        Instant.EPOCH.plusNanos(variable.modifyTime()).toString())
                .put("deletion_time", "")
                .put("destroyed", false);
        TreeMap<String, @Nullable Object> version2 = members(versioned, args);
        if (path.namesData()) {
            return secret(Json.object(), version2, args);
        }
        Map<String, TemplateFunction> aliases = new HashMap<>();
        version2.forEach((name, value) -> aliases.put(name, TemplateFunction.of(0, _ -> value)));
        aliases.keySet().removeAll(variable.items().keySet());
        return secret(Json.object(), new GoTypedMap(new TreeMap<>(variable.items()), null, aliases), args);
    }

    private List<String> variableNames(VaultPath path) {
        String prefix = path.variablePrefix();
        return inputs.read(Lookup.Kind.VARIABLE_LIST, prefix).variables().stream()
                .map(variable -> variable.path().substring(prefix.length()).replaceFirst("/.*", "/"))
                .distinct()
                .sorted()
                .toList();
    }

    private static TemplateStruct secret(JsonNode reply, Object data, FunctionArguments args) {
        JsonNode auth = reply.path("auth");
        return TemplateStruct.of(
                "Secret",
                entry("RequestID", reply.path("request_id").asString("")),
                entry("LeaseID", reply.path("lease_id").asString("")),
                entry("LeaseDuration", reply.path("lease_duration").asLong(0)),
                entry("Renewable", reply.path("renewable").asBoolean(false)),
                entry("Data", data),
                entry("Warnings", items(reply.path("warnings"), args)),
                // An empty map is false, as Go's nil pointer is.
                entry(
                        "Auth",
                        !auth.isObject()
                                ? Map.of()
                                : TemplateStruct.of(
                                        "SecretAuth",
                                        entry(
                                                "ClientToken",
                                                auth.path("client_token").asString("")),
                                        entry("Accessor", auth.path("accessor").asString("")),
                                        entry("Policies", items(auth.path("policies"), args)),
                                        entry("Metadata", members(auth.path("metadata"), args)),
                                        entry(
                                                "LeaseDuration",
                                                auth.path("lease_duration").asLong(0)),
                                        entry(
                                                "Renewable",
                                                auth.path("renewable").asBoolean(false)))));
    }

    private static TemplateStruct certificate(JsonNode data) {
        Map<String, Object> parts = new LinkedHashMap<>();
        parts.put("Cert", pem(data.path("certificate")));
        parts.put("Key", pem(data.path("private_key")));
        parts.put("CA", pem(data.path("issuing_ca")));
        parts.put(
                "CAChain",
                data.path("ca_chain")
                        .valueStream()
                        .map(VaultTemplateFunctions::pem)
                        .toList());
        parts.put("Data", new TreeMap<>(parts));
        return new TemplateStruct("PemEncoded", parts, pem(data.path("certificate")));
    }

    private static String pem(JsonNode text) {
        return text.asString("").isBlank() ? "" : text.asString("").strip() + "\n";
    }

    /** A copy, since a template may change it. */
    private static TreeMap<String, @Nullable Object> members(JsonNode object, FunctionArguments args) {
        TreeMap<String, @Nullable Object> members = new TreeMap<>();
        object.properties().forEach(member -> members.put(member.getKey(), value(member.getValue(), args)));
        return members;
    }

    private static List<@Nullable Object> items(JsonNode array, FunctionArguments args) {
        List<@Nullable Object> items = new ArrayList<>();
        array.forEach(item -> items.add(value(item, args)));
        return items;
    }

    private static @Nullable Object value(JsonNode node, FunctionArguments args) {
        args.budget().chargeForItems(1);
        return switch (node.getNodeType()) {
            case OBJECT -> members(node, args);
            case ARRAY -> items(node, args);
            case BOOLEAN -> node.booleanValue();
            case NUMBER -> {
                if (!node.isIntegralNumber()) {
                    yield node.asDouble(0);
                }
                yield node.canConvertToLong() ? (Object) node.longValue() : node.asString();
            }
            default -> node.stringValue(null);
        };
    }
}
