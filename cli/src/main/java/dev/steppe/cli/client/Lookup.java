package dev.steppe.cli.client;

import static dev.steppe.cli.terminal.Rows.text;

import dev.steppe.cli.terminal.Failure;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Finds the one thing that a user means by an ID, by the start of one, or by a node's name. */
public record Lookup(Client client) {
    private static final int MOST_LISTED = 10;
    private static final String EVERY_NAMESPACE = "*";

    public JsonNode job(String given) {
        requireText(given, "job");
        Optional<JsonNode> exact =
                client.namespace().equals(EVERY_NAMESPACE) ? Optional.empty() : client.find(Route.of("job/{}", given));
        return exact.orElseGet(() -> {
            List<JsonNode> jobs = Rows.of(client.get(Route.of("jobs").with("prefix", given)));
            if (jobs.isEmpty()) {
                List<String> known = client.get(Route.of("jobs"))
                        .valueStream()
                        .map(it -> text(it, "ID"))
                        .toList();
                throw new Failure("job not found: " + Problems.quote(given) + Spelling.didYouMean(given, known));
            }
            return client.get(Route.to("job/{}", only("job", given, jobs)));
        });
    }

    public JsonNode allocation(String prefix) {
        return byPrefix("allocation", prefix);
    }

    public JsonNode deployment(String prefix) {
        return byPrefix("deployment", prefix);
    }

    /** The newest running allocation of a job or, if none runs, its newest. */
    public JsonNode allocationOfJob(String given) {
        List<JsonNode> all = Rows.newestFirst(client.get(Route.to("job/{}/allocations", job(given))));
        JsonNode chosen = all.stream()
                .filter(it -> text(it, "ClientStatus").equals("running"))
                .findFirst()
                .or(() -> all.stream().findFirst())
                .orElseThrow(() -> new Failure("the job " + Problems.quote(given) + " has no allocations"));
        return client.get(Route.to("allocation/{}", chosen));
    }

    public JsonNode node(String given) {
        requireText(given, "node");
        List<JsonNode> nodes = Rows.of(client.get(Route.of("nodes")));
        List<JsonNode> named =
                nodes.stream().filter(it -> text(it, "Name").equals(given)).toList();
        List<JsonNode> matches = named.isEmpty()
                ? nodes.stream().filter(it -> text(it, "ID").startsWith(given)).toList()
                : named;
        return client.get(Route.to("node/{}", only("node", given, matches)));
    }

    /** These IDs are unique across namespaces, so all are searched unless the user named one. */
    private JsonNode byPrefix(String kind, String prefix) {
        requireText(prefix, kind);
        Route list = Route.of(kind + "s")
                .with("prefix", prefix)
                .with("namespace", client.namespace().isEmpty() ? EVERY_NAMESPACE : "");
        return client.get(Route.to(kind + "/{}", only(kind, prefix, Rows.of(client.get(list)))));
    }

    private static void requireText(String given, String kind) {
        if (given.isEmpty()) {
            throw new Failure("the " + kind + " ID is empty");
        }
    }

    private static JsonNode only(String kind, String given, List<JsonNode> matches) {
        List<JsonNode> exact =
                matches.stream().filter(it -> text(it, "ID").equals(given)).toList();
        if (exact.size() == 1 || matches.size() == 1) {
            return (exact.isEmpty() ? matches : exact).getFirst();
        }
        if (matches.isEmpty()) {
            throw new Failure(kind + " not found: " + Problems.quote(given));
        }
        String some = matches.stream()
                .limit(MOST_LISTED)
                .map(it -> "\n  " + (text(it, "ID") + "  " + text(it, "Namespace")).strip())
                .collect(Collectors.joining());
        throw new Failure("%s matches %d %ss:%s".formatted(Problems.quote(given), matches.size(), kind, some));
    }
}
