package dev.steppe.cli.client;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Finds the job, node or other object that a user means by an ID, an ID prefix or a node's name. */
public record IdPrefixResolver(ApiClient client) {
    private static final int MAX_LISTED = 10;
    private static final String EVERY_NAMESPACE = "*";

    public JsonNode job(String given) {
        requireText(given, "job");
        Optional<JsonNode> exact = client.namespace().equals(EVERY_NAMESPACE)
                ? Optional.empty()
                : client.find(ApiPath.of("job/{}", given));
        return exact.orElseGet(() -> {
            List<JsonNode> jobs = JsonTableRows.of(client.get(ApiPath.of("jobs").with("prefix", given)));
            if (jobs.isEmpty()) {
                List<String> known = client.get(ApiPath.of("jobs"))
                        .valueStream()
                        .map(it -> text(it, "ID"))
                        .toList();
                throw new CommandFailedException(
                        "job not found: " + Problems.quote(given) + Spelling.didYouMean(given, known));
            }
            return client.get(ApiPath.to("job/{}", only("job", given, jobs)));
        });
    }

    public JsonNode allocation(String prefix) {
        return byPrefix("allocation", prefix);
    }

    public JsonNode deployment(String prefix) {
        return byPrefix("deployment", prefix);
    }

    public JsonNode evaluation(String prefix) {
        return byPrefix("evaluation", prefix);
    }

    public JsonNode scalingPolicy(String prefix) {
        return byPrefix("scaling policy", "scaling/policies", "scaling/policy/{}", prefix);
    }

    public JsonNode recommendation(String prefix) {
        return byPrefix("recommendation", "recommendations", "recommendation/{}", prefix);
    }

    public JsonNode namespace(String prefix) {
        return byName("namespace", "namespace", prefix);
    }

    public JsonNode quota(String prefix) {
        return byName("quota", "quota", prefix);
    }

    public JsonNode nodePool(String prefix) {
        return byName("node pool", "node/pool", prefix);
    }

    private JsonNode byName(String kind, String route, String prefix) {
        requireText(prefix, kind);
        return only(
                kind,
                prefix,
                JsonTableRows.of(client.get(ApiPath.of(route + "s").with("prefix", prefix))));
    }

    /** The newest running allocation of a job or, if none runs, its newest. */
    public JsonNode allocationOfJob(String given) {
        List<JsonNode> all = JsonTableRows.newestFirst(client.get(ApiPath.to("job/{}/allocations", job(given))));
        JsonNode chosen = all.stream()
                .filter(it -> text(it, "ClientStatus").equals("running"))
                .findFirst()
                .or(() -> all.stream().findFirst())
                .orElseThrow(
                        () -> new CommandFailedException("the job " + Problems.quote(given) + " has no allocations"));
        return client.get(ApiPath.to("allocation/{}", chosen));
    }

    public JsonNode node(String given) {
        requireText(given, "node");
        List<JsonNode> nodes = JsonTableRows.of(client.get(ApiPath.of("nodes")));
        List<JsonNode> named =
                nodes.stream().filter(it -> text(it, "Name").equals(given)).toList();
        List<JsonNode> matches = named.isEmpty()
                ? nodes.stream().filter(it -> text(it, "ID").startsWith(given)).toList()
                : named;
        return client.get(ApiPath.to("node/{}", only("node", given, matches)));
    }

    private JsonNode byPrefix(String kind, String prefix) {
        return byPrefix(kind, kind + "s", kind + "/{}", prefix);
    }

    /** These IDs are unique across namespaces, so all are searched unless the user named one. */
    private JsonNode byPrefix(String kind, String listRoute, String route, String prefix) {
        requireText(prefix, kind);
        ApiPath list = ApiPath.of(listRoute)
                .with("prefix", prefix)
                .with("namespace", client.namespace().isEmpty() ? EVERY_NAMESPACE : "");
        return client.get(ApiPath.to(route, only(kind, prefix, JsonTableRows.of(client.get(list)))));
    }

    private static String idOrName(JsonNode object) {
        return text(object, object.has("ID") ? "ID" : "Name");
    }

    private static void requireText(String given, String kind) {
        if (given.isEmpty()) {
            throw new CommandFailedException("the " + kind + " ID is empty");
        }
    }

    private static JsonNode only(String kind, String given, List<JsonNode> matches) {
        List<JsonNode> exact =
                matches.stream().filter(it -> idOrName(it).equals(given)).toList();
        if (exact.size() == 1 || matches.size() == 1) {
            return (exact.isEmpty() ? matches : exact).getFirst();
        }
        if (matches.isEmpty()) {
            throw new CommandFailedException(kind + " not found: " + Problems.quote(given));
        }
        String some = matches.stream()
                .limit(MAX_LISTED)
                .map(it -> "\n  " + (idOrName(it) + "  " + text(it, "Namespace")).strip())
                .collect(Collectors.joining());
        throw new CommandFailedException(
                "%s matches %d %ss:%s".formatted(Problems.quote(given), matches.size(), kind, some));
    }
}
