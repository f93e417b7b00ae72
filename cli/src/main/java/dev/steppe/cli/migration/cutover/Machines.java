package dev.steppe.cli.migration.cutover;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The ready nodes of the two clusters, read once for all jobs. A Nomad client and a Steppe agent share a machine if they
 * have the same name or address.
 *
 * @param hidden whether a token may not read nodes, so that nothing is known
 * @param sharedIds of the nodes, in either cluster, that share a machine
 * @param steppeSample a few of Steppe's nodes in full
 * @param sharedSample a few of the shared machines in full
 */
record Machines(boolean hidden, Set<String> sharedIds, List<JsonNode> steppeSample, List<Shared> sharedSample) {
    private static final int SAMPLE = 20;

    record Shared(JsonNode client, JsonNode agent) {}

    static Machines of(ClusterJob nomad, ClusterJob steppe) {
        try {
            Map<String, JsonNode> clients = new HashMap<>();
            ready(nomad).forEach(client -> identities(client).forEach(it -> clients.put(it, client)));
            List<JsonNode> agents = ready(steppe);
            List<Shared> shared = agents.stream()
                    .flatMap(agent -> identities(agent)
                            .flatMap(it -> Optional.ofNullable(clients.get(it)).stream())
                            .distinct()
                            .map(client -> new Shared(client, agent)))
                    .toList();
            Set<String> ids = new HashSet<>();
            shared.forEach(it -> ids.addAll(List.of(text(it.client(), "ID"), text(it.agent(), "ID"))));
            return new Machines(
                    false,
                    ids,
                    agents.stream().limit(SAMPLE).map(it -> inFull(steppe, it)).toList(),
                    shared.stream()
                            .limit(SAMPLE)
                            .map(it -> new Shared(inFull(nomad, it.client()), inFull(steppe, it.agent())))
                            .toList());
        } catch (ApiRequestException error) {
            if (!error.isForbidden()) {
                throw error;
            }
            return new Machines(true, Set.of(), List.of(), List.of());
        }
    }

    private static List<JsonNode> ready(ClusterJob side) {
        return side.call(client -> client.get(ApiPath.of("nodes")))
                .valueStream()
                .filter(it -> text(it, "Status").equals("ready"))
                .toList();
    }

    private static Stream<String> identities(JsonNode node) {
        return Stream.of(text(node, "Name"), text(node, "Address")).filter(it -> !it.isEmpty());
    }

    private static JsonNode inFull(ClusterJob side, JsonNode node) {
        return side.call(client -> client.get(ApiPath.of("node/{}", text(node, "ID"))));
    }
}
