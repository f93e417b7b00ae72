package dev.steppe.agent.consul.external;

import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.protocol.Lookup;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Translates templates' queries into a real Consul's routes, and its replies into their answers. */
final class ConsulLookups {
    private ConsulLookups() {}

    static boolean isForConsul(Lookup.Query query) {
        return switch (query.kind()) {
            case KEY, KEY_TREE, NODE, NODE_LIST, DATACENTERS -> true;
            default -> query.consul();
        };
    }

    /**
     * A name may be empty on a pass that only gathers queries. One that no key could have, such as {@code ../acl}, could lead
     * to another of Consul's routes with the agent's token.
     */
    static boolean canExist(Lookup.Query query) {
        return query.name().isEmpty()
                ? query.kind() != Lookup.Kind.KEY && query.kind() != Lookup.Kind.SERVICE
                : KeyValuePair.isValidKey(query.name());
    }

    static String targetOf(Lookup.Query query, String name) {
        String escaped =
                Stream.of(name.split("/", -1)).map(InternalHttpRequest::segment).collect(Collectors.joining("/"));
        String target = switch (query.kind()) {
            case KEY -> "kv/" + escaped;
            case KEY_TREE -> "kv/" + (name.isEmpty() ? "" : escaped + "/") + "?recurse";
            case SERVICE -> "health/service/" + escaped;
            case SERVICE_LIST -> "catalog/services";
            case NODE -> "catalog/node/" + escaped;
            case NODE_LIST -> "catalog/nodes";
            default -> "catalog/datacenters";
        };
        String datacenter = query.kind() == Lookup.Kind.NODE_LIST ? name : query.datacenter();
        return datacenter.isEmpty()
                ? target
                : target + (target.contains("?") ? "&" : "?") + "dc=" + InternalHttpRequest.segment(datacenter);
    }

    static Lookup.Answer answer(Lookup.Query query, JsonNode json) {
        return switch (query.kind()) {
            case KEY, KEY_TREE ->
                Lookup.Answer.ofKeys(json.valueStream()
                        .map(pair -> Json.MAPPER.treeToValue(pair, KeyValuePair.class))
                        .toList());
            case SERVICE ->
                new Lookup.Answer(
                        List.of(),
                        json.valueStream()
                                .map(entry -> instance(entry.path("Node"), entry.path("Service"), entry.path("Checks")))
                                .toList(),
                        List.of());
            case SERVICE_LIST ->
                new Lookup.Answer(
                        List.of(),
                        List.of(),
                        json.propertyNames().stream()
                                .sorted()
                                .map(name -> new ServiceSummary(
                                        name,
                                        texts(json.path(name)).stream().sorted().toList()))
                                .toList());
            case NODE ->
                nodes(
                        json.has("Node") ? Stream.of(json.path("Node")) : Stream.empty(),
                        json.path("Services")
                                .valueStream()
                                .map(service -> instance(json.path("Node"), service, Json.object()))
                                .toList());
            case NODE_LIST -> nodes(json.valueStream(), List.of());
            default ->
                new Lookup.Answer(
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        texts(json).stream().sorted().toList());
        };
    }

    private static Lookup.Answer nodes(Stream<JsonNode> nodes, List<ServiceInstance> instances) {
        List<CatalogNode> shown = nodes.map(node -> new CatalogNode(
                        text(node, "ID"),
                        text(node, "Node"),
                        text(node, "Datacenter"),
                        text(node, "Address"),
                        pairs(node.path("TaggedAddresses")),
                        pairs(node.path("Meta")),
                        true,
                        false,
                        List.of(),
                        0,
                        0))
                .toList();
        return new Lookup.Answer(List.of(), instances, List.of(), shown, List.of());
    }

    /** Without indexes or checks' output, so that a change which no template shows renders nothing again. */
    private static ServiceInstance instance(JsonNode node, JsonNode service, JsonNode checks) {
        ServiceHealth health = checks.valueStream()
                .map(check -> switch (text(check, "Status")) {
                    case "passing" -> ServiceHealth.PASSING;
                    case "warning" -> ServiceHealth.WARNING;
                    default -> ServiceHealth.CRITICAL;
                })
                .reduce(ServiceHealth.PASSING, ServiceHealth::orWorse);
        String address = text(service, "Address").isEmpty() ? text(node, "Address") : text(service, "Address");
        return new ServiceInstance(
                text(service, "ID"),
                text(service, "Service"),
                "",
                "",
                "",
                "",
                text(node, "ID"),
                text(node, "Node"),
                text(node, "Datacenter"),
                address,
                service.path("Port").asInt(0),
                texts(service.path("Tags")),
                pairs(service.path("Meta")),
                health,
                0,
                0);
    }

    private static String text(JsonNode object, String field) {
        return object.path(field).asString("");
    }

    private static List<String> texts(JsonNode list) {
        return list.valueStream().map(JsonNode::asString).toList();
    }

    private static Map<String, String> pairs(JsonNode object) {
        Map<String, String> pairs = new TreeMap<>();
        object.forEachEntry((key, value) -> pairs.put(key, value.asString("")));
        return pairs;
    }
}
