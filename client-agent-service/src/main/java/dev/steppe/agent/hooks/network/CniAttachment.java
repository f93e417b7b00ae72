package dev.steppe.agent.hooks.network;

import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * All that is needed to undo a namespace's connection to a network, whatever has become of the job and of the
 * configuration's file. The component names are stored.
 *
 * @param result the answer of the last plug-in that has run
 * @param complete whether every plug-in has run
 */
record CniAttachment(
        JsonNode configuration,
        String arguments,
        JsonNode portMappings,
        @Nullable JsonNode result,
        boolean complete) {

    static CniAttachment of(JsonNode configuration, GroupHookContext group) throws IOException {
        return new CniAttachment(configuration, arguments(group), portMappings(group.assignment()), null, false);
    }

    CniAttachment withResult(@Nullable JsonNode newResult, boolean isComplete) {
        return new CniAttachment(configuration, arguments, portMappings, newResult, isComplete);
    }

    /** What one plug-in of the list reads, as the CNI specification derives it. */
    JsonNode inputOf(JsonNode plugin) {
        ObjectNode input = (ObjectNode) plugin.deepCopy();
        input.set("name", configuration.path("name"));
        input.put("cniVersion", configuration.path("cniVersion").stringValue(""));
        if (plugin.path("capabilities").path("portMappings").asBoolean(false)) {
            input.withObjectProperty("runtimeConfig").set("portMappings", portMappings);
        }
        if (result != null && result.isObject()) {
            input.set("prevResult", result);
        }
        return input;
    }

    GroupNetwork describe(Path namespace) {
        JsonNode ipv4 = ip(false);
        return new GroupNetwork(
                namespace,
                addressOf(ipv4),
                addressOf(ip(true)),
                ipv4.path("gateway").stringValue(""));
    }

    private JsonNode ip(boolean ipv6) {
        JsonNode answer = result == null ? Json.object() : result;
        return answer.path("ips")
                .valueStream()
                .filter(ip -> addressOf(ip).contains(":") == ipv6)
                .findFirst()
                .orElse(answer.path(ipv6 ? "ip6" : "ip4")); // before version 0.3 of the specification
    }

    private static String addressOf(JsonNode ip) {
        return ip.path(ip.has("ip") ? "ip" : "address").stringValue("").split("/", 2)[0];
    }

    private static String arguments(GroupHookContext group) throws IOException {
        Assignment allocation = group.assignment();
        Map<String, String> arguments = new TreeMap<>();
        Network.Cni given = allocation.group().networks().getFirst().cni();
        if (given != null) {
            given.args()
                    .forEach((name, value) ->
                            arguments.put(name, group.environment().interpolate(value)));
        }
        for (var argument : arguments.entrySet()) {
            if (!Network.Cni.VALUE.matcher(argument.getValue()).matches()) {
                throw new IOException("the value of the cni argument " + argument.getKey() + " holds a ; or a =");
            }
        }
        Map.of(
                        "NOMAD_ALLOC_ID", allocation.id(),
                        "NOMAD_GROUP_NAME", allocation.group().name(),
                        "NOMAD_JOB_ID", allocation.job().id(),
                        "NOMAD_NAMESPACE", allocation.job().namespace(),
                        "NOMAD_REGION", allocation.job().region())
                .forEach((name, value) -> arguments.put(name, value.replaceAll("[;=\\p{Cntrl}]", "_")));
        return arguments.entrySet().stream()
                .map(argument -> ";" + argument.getKey() + "=" + argument.getValue())
                .collect(Collectors.joining("", "IgnoreUnknown=true", ""));
    }

    /** All of the group's ports, but those that a container outside the namespace will publish itself. */
    private static JsonNode portMappings(Assignment allocation) {
        List<Task> outside = allocation.group().tasks().stream()
                .filter(task -> !GroupNetworkRules.isJoinedBy(allocation.group(), task))
                .toList();
        ArrayNode mappings = Json.MAPPER.createArrayNode();
        for (Grant.Port port : allocation.grant().ports()) {
            if (outside.stream().noneMatch(task -> publishes(task, port))) {
                for (String protocol : List.of("tcp", "udp")) {
                    mappings.addObject()
                            .put("hostIP", port.hostIp())
                            .put("hostPort", port.value())
                            .put("containerPort", port.to() > 0 ? port.to() : port.value())
                            .put("protocol", protocol);
                }
            }
        }
        return mappings;
    }

    private static boolean publishes(Task task, Grant.Port port) {
        return port.task().equals(task.name())
                || (task.config().get("ports") instanceof List<?> labels && labels.contains(port.label()));
    }
}
