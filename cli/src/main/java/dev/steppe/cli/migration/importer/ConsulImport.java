package dev.steppe.cli.migration.importer;

import static dev.steppe.cli.migration.importer.SourceObject.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.protocol.TemplateCall;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Gatherers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Copies the keys, the intentions and the outside services of one of Consul's datacenters. */
record ConsulImport(ApiClient consul, ImportRun run) {
    private static final String MANAGEMENT_POLICY = "00000000-0000-0000-0000-000000000001";
    private static final String VAULT_KEYRING = "core/keyring";
    /** How the IDs of the services that an orchestrator has registered begin. */
    private static final List<String> ORCHESTRATED = List.of("_nomad-", "_steppe-task-");

    /** The first request to Consul, so it is not patient. */
    void checkToken() {
        try {
            JsonNode self = consul.get(ApiPath.of("acl/token/self"));
            run.report.leaveOut("Consul's own tokens and policies", "Steppe's tokens stand in for them");
            if (self.path("Policies")
                    .valueStream()
                    .anyMatch(link -> text(link, "ID").equals(MANAGEMENT_POLICY))) {
                return;
            }
        } catch (ApiRequestException error) {
            if (error.status() == 401) {
                return; // its ACLs are off
            } else if (!error.wasAnswered()) {
                throw error;
            } else if (!error.isForbidden() || !consul.token().isEmpty()) {
                throw new CommandFailedException(
                        "Consul at %s did not take the token (%s); check -consul and CONSUL_HTTP_TOKEN"
                                .formatted(consul, error.getMessage()));
            }
        }
        run.report.leaveOut(
                "the keys, intentions and services that Consul's token may not read",
                "Consul hides them without a word; put a management token in CONSUL_HTTP_TOKEN to be sure");
    }

    void copy(List<SourceTask> tasks, boolean grant) {
        if (list("Consul's datacenters", ApiPath.of("catalog/datacenters")).size() > 1) {
            run.report.leaveOut("Consul's other datacenters", "a run copies the one at -consul");
        }
        run.copy(consul.address(), "Keys", keys());
        if (grant) {
            run.copy(
                    consul.address(),
                    "Grants of keys",
                    tasks.stream().flatMap(task -> grant(task).stream()).toList());
        }
        run.copy(
                consul.address(),
                "Intentions",
                list("intentions", ApiPath.of("connect/intentions")).stream()
                        .map(ConsulImport::intention)
                        .toList());
        run.copy(consul.address(), "Services", services());
    }

    private List<JsonNode> list(String what, ApiPath route) {
        return run.read(
                        what,
                        () -> consul.find(route).stream()
                                .flatMap(JsonNode::valueStream)
                                .toList())
                .orElse(List.of());
    }

    private List<SourceObject> keys() {
        List<String> keys = list("Consul's keys", ApiPath.of("kv/").with("keys", true)).stream()
                .map(JsonNode::asString)
                .toList();
        List<String> ofVault = keys.stream()
                .filter(key -> key.endsWith("/" + VAULT_KEYRING))
                .map(key -> key.substring(0, key.length() - VAULT_KEYRING.length()))
                .filter(prefix -> keys.contains(prefix + "core/seal-config"))
                .toList();
        ofVault.forEach(prefix ->
                run.report.leaveOut("the keys under " + Problems.quote(prefix), "they are Vault's encrypted storage"));
        return keys.stream()
                .filter(key -> ofVault.stream().noneMatch(key::startsWith))
                .map(key -> SourceObject.of(ImportKey.of(ImportKind.KEY, key), () -> key(key)))
                .toList();
    }

    private JsonNode key(String key) {
        if (!KeyValuePair.isValidKey(key)) {
            throw new SourceObject.LeftOutException("it is too long, or no URL could name it");
        }
        JsonNode pair = consul.get(ApiPath.ofTree("kv", key)).path(0);
        if (!text(pair, "Session").isEmpty()) {
            throw new SourceObject.LeftOutException("it is a lock, and the session that holds it stays in Consul");
        }
        return Json.object().put("Value", text(pair, "Value")).set("Flags", pair.path("Flags"));
    }

    /** On Nomad, templates read with their agent's token. On Steppe, a task reads with its own rights. */
    private Optional<SourceObject> grant(SourceTask task) {
        Set<String> rules = new TreeSet<>();
        for (TemplateCall call : task.keys()) {
            String path = call.path();
            if (path == null) {
                run.report.leaveOut(
                        "a grant to " + task,
                        "a template computes the path that it gives to `%s`; bind a policy with key_prefix to the job"
                                .formatted(call.function()));
                continue;
            }
            String key = path.replaceFirst("@.*", "").replaceFirst("^/+", "");
            rules.add("%s %s { policy = \"read\" }\n"
                    .formatted(
                            SourceTask.ONE_KEY.contains(call.function()) ? "key" : "key_prefix",
                            SourceTask.quoted(
                                    SourceTask.ONE_KEY.contains(call.function()) || key.isEmpty() || key.endsWith("/")
                                            ? key
                                            : key + "/")));
        }
        return rules.isEmpty()
                ? Optional.empty()
                : Optional.of(task.grant(
                        "keys", "The keys that the task's templates read in Consul", String.join("", rules)));
    }

    private static SourceObject intention(JsonNode intention) {
        String source = text(intention, "SourceName").toLowerCase(Locale.ROOT);
        String destination = text(intention, "DestinationName").toLowerCase(Locale.ROOT);
        return SourceObject.of(ImportKey.of(ImportKind.INTENTION, source + " => " + destination), () -> {
            if (text(intention, "Action").isEmpty()) {
                throw new SourceObject.LeftOutException(
                        "it has rules about HTTP requests, and Steppe's intentions only allow or deny");
            }
            return Json.object()
                    .put("Source", source)
                    .put("Destination", destination)
                    .put("Action", text(intention, "Action"))
                    .put("Description", text(intention, "Description"));
        });
    }

    private List<SourceObject> services() {
        return run.read("Consul's services", () -> consul.get(ApiPath.of("catalog/services"))).stream()
                .flatMap(services -> services.propertyNames().stream())
                .filter(name -> !name.equals("consul"))
                .gather(Gatherers.mapConcurrent(
                        ImportRun.READERS,
                        name -> list("service " + Problems.quote(name), ApiPath.of("health/service/{}", name))))
                .flatMap(List::stream)
                .filter(entry -> ORCHESTRATED.stream().noneMatch(text(entry.path("Service"), "ID")::startsWith))
                .map(this::service)
                .toList();
    }

    private SourceObject service(JsonNode entry) {
        JsonNode node = entry.path("Node");
        JsonNode service = entry.path("Service");
        // A Steppe agent is likely to take the name of a machine that has a Consul agent, and then owns that node.
        boolean hasAgent = entry.path("Checks").valueStream().anyMatch(ConsulImport::isAgentCheck);
        String nodeName = text(node, "Node") + (hasAgent ? "-consul" : "");
        ImportKey key = ImportKey.of(ImportKind.SERVICE, nodeName + "/" + text(service, "ID"));
        if (!text(service, "Kind").isEmpty()) {
            return SourceObject.of(key, () -> {
                throw new SourceObject.LeftOutException("it is a proxy or gateway of Consul's mesh");
            });
        }
        ObjectNode body = Json.object()
                .put("Node", nodeName)
                .put("Address", text(node, "Address"))
                .put("Datacenter", text(node, "Datacenter"));
        body.set("NodeMeta", node.get("Meta")).set("TaggedAddresses", node.get("TaggedAddresses"));
        body.set(
                "Service",
                ((ObjectNode) service.deepCopy())
                        .retain("ID", "Service", "Address", "Port", "Tags", "Meta", "Weights"));
        ArrayNode checks = body.putArray("Checks");
        entry.path("Checks")
                .forEach(check -> checks.add(((ObjectNode) check.deepCopy())
                        .retain("CheckID", "Name", "Status", "Notes")
                        .put("ServiceID", text(service, "ID"))));
        if (checks.size() > (hasAgent ? 1 : 0)) {
            run.report.note(
                    key,
                    "nobody runs its checks on Steppe, so they keep today's status; register it with a Steppe agent to have them run");
        }
        return SourceObject.of(key, () -> body);
    }

    private static boolean isAgentCheck(JsonNode check) {
        return text(check, "CheckID").equals("serfHealth");
    }
}
