package dev.steppe.cli.migration.source;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.CommandFailedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a Nomad cluster. Its client has no default namespace, so each route names its own. Threads can share it. */
public record NomadSource(ApiClient client) {
    /**
     * A whole list. It asks for no pages, since Nomad 1.6's go round in circles: after a namespace "a" with an "a-b", or
     * where a token's index gains a digit. It follows those that a proxy may impose.
     */
    public List<JsonNode> list(ApiPath route) {
        List<JsonNode> all = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        String next = "";
        while (seen.add(next)) {
            ApiClient.JsonReply page = client.call("GET", route.with("next_token", next), null);
            page.json().valueStream().forEach(all::add);
            next = page.nextToken();
        }
        if (!next.isEmpty()) {
            throw new CommandFailedException("the pages of %s at %s repeat themselves; name a Nomad server directly"
                    .formatted(route.path(), client));
        }
        return all;
    }

    /** The stubs of the jobs in every namespace that the token may list, with launched and dispatched children. */
    public List<JsonNode> jobs() {
        return list(ApiPath.of("jobs").with("namespace", "*"));
    }

    /** The job that a stub names, unless it has been purged since. */
    public Optional<JsonNode> job(JsonNode stub) {
        return client.find(ApiPath.to("job/{}", stub));
    }

    /**
     * The text that a job was last submitted as. Scaling, stopping and reverting make a version that has none, so an
     * earlier version's counts if {@link #sameSpec} holds. Nomad before 1.6 keeps none, nor does an API client send one.
     */
    public Optional<JsonNode> submission(JsonNode job) {
        Optional<JsonNode> own = submission(job, job.path("Version").asLong(0));
        if (own.isPresent() || job.path("Version").asLong(0) == 0) {
            return own;
        }
        return client.find(ApiPath.to("job/{}/versions", job)).stream()
                .flatMap(reply -> reply.path("Versions").valueStream())
                .filter(earlier -> !earlier.path("Version").equals(job.path("Version")) && sameSpec(earlier, job))
                .flatMap(earlier -> submission(job, earlier.path("Version").asLong(0)).stream())
                .findFirst();
    }

    private Optional<JsonNode> submission(JsonNode job, long version) {
        return client.find(ApiPath.to("job/{}/submission", job).with("version", version))
                .filter(found -> !found.path("Source").asString("").isEmpty());
    }

    /** Whether two versions of a job differ in nothing but their counts and what the cluster notes on them. */
    private static boolean sameSpec(JsonNode one, JsonNode other) {
        return withoutCounts(one).equals(withoutCounts(other));
    }

    private static JsonNode withoutCounts(JsonNode job) {
        ObjectNode spec = specOf(job);
        spec.remove("Stop");
        spec.path("TaskGroups").forEach(group -> ((ObjectNode) group).remove("Count"));
        return spec;
    }

    /** A copy of a job without what the cluster notes on it, so that only its user's changes change it. */
    public static ObjectNode specOf(JsonNode job) {
        ObjectNode spec = (ObjectNode) job.deepCopy();
        spec.remove(List.of(
                "Version",
                "Stable",
                "Status",
                "StatusDescription",
                "SubmitTime",
                "CreateIndex",
                "ModifyIndex",
                "JobModifyIndex",
                "NomadTokenID",
                "VaultToken",
                "ConsulToken"));
        for (JsonNode group : spec.path("TaskGroups")) {
            if (group.path("Scaling") instanceof ObjectNode scaling) {
                scaling.remove(List.of("ID", "CreateIndex", "ModifyIndex"));
            }
        }
        return spec;
    }
}
