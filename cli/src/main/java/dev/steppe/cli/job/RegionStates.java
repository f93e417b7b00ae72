package dev.steppe.cli.job;

import dev.steppe.cli.client.Client;
import dev.steppe.cli.client.Refused;
import dev.steppe.cli.client.Route;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Table;
import dev.steppe.model.json.Json;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A multi-region job's state in each of its regions. One that does not answer is a row like any other. */
final class RegionStates {
    private RegionStates() {}

    static ArrayNode of(Client client, JsonNode job) {
        ArrayNode regions = Json.MAPPER.createArrayNode();
        job.at("/Multiregion/Regions").forEach(region -> regions.add(stateIn(Rows.text(region, "Name"), client, job)));
        return regions;
    }

    static Table table() {
        return new Table().keys("Region", "Version", "Status", "Running", "Deployment", "Description");
    }

    private static ObjectNode stateIn(String region, Client client, JsonNode job) {
        ObjectNode row = Json.object().put("Region", region);
        Function<String, JsonNode> read =
                pattern -> client.get(Route.to(pattern, job).with("region", region));
        try {
            JsonNode there = read.apply("job/{}");
            JsonNode deployment = read.apply("job/{}/deployment");
            int running = read.apply("job/{}/summary")
                    .path("Summary")
                    .valueStream()
                    .mapToInt(it -> it.path("Running").asInt(0))
                    .sum();
            return row.put("Version", there.path("Version").asLong(0))
                    .put("Status", JobStatusCommand.status(there))
                    .put("Running", running)
                    .put("Deployment", Rows.text(deployment, "Status"))
                    .put("Description", Rows.text(deployment, "StatusDescription"));
        } catch (Refused refused) {
            return row.put("Status", "unknown").put("Description", refused.getMessage());
        }
    }
}
