package dev.steppe.cli.doctor;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.model.protocol.doctor.MachineChecks;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Gets the leader's findings, and adds what only a client can see: the gateway, and a cluster that has no leader. */
final class ClusterDoctor {
    private static final String RELEASES = "releases";

    private ClusterDoctor() {}

    static List<Finding> check(ApiClient client) throws IOException {
        List<Finding> findings = new ArrayList<>();
        try (ApiClient.StreamingReply health = client.open(ApiPath.of("agent/health"))) {
            health.certificate()
                    .ifPresent(it -> findings.add(MachineChecks.certificate(
                            "the gateway", it.getNotAfter().toInstant(), Instant.now())));
        } catch (ApiRequestException e) {
            return List.of(
                    e.wasAnswered()
                            ? noLeader(e)
                            : Finding.problem(
                                    "gateway",
                                    String.valueOf(e.getMessage()),
                                    "Start that server, or give another one's address with -address."));
        }
        try {
            client.get(ApiPath.of("steppe/doctor"))
                    .path("Findings")
                    .forEach(it -> findings.add(Json.MAPPER.treeToValue(it, Finding.class)));
            findings.add(releases(client.get(ApiPath.of("steppe/cluster/upgrade"))));
        } catch (ApiRequestException e) {
            findings.add(
                    switch (e.status()) {
                        case 403 ->
                            Finding.problem(
                                    "token",
                                    String.valueOf(e.getMessage()),
                                    "Give a token that may read operator and node, with -token or STEPPE_TOKEN.");
                        case 404 ->
                            Finding.warning(
                                    RELEASES,
                                    "the leader runs a release that has no checks",
                                    "Upgrade the schedulers.");
                        case 429 ->
                            Finding.warning("leader", String.valueOf(e.getMessage()), "Run this again in a moment.");
                        default -> noLeader(e);
                    });
        }
        return findings;
    }

    private static Finding noLeader(ApiRequestException error) {
        String cause = String.valueOf(error.getMessage());
        try {
            cause = Json.MAPPER.readTree(cause).at("/server/message").asString(cause);
        } catch (JacksonException _) {
            // The gateway's own answers are plain text.
        }
        return Finding.problem(
                "leader",
                cause,
                "Start a majority of the servers or, on Redis, a scheduler, two Redis servers and two Sentinels. If they are gone for good, see Recover in docs/how-to/servers.md or, on Redis, operations.md.");
    }

    private static Finding releases(JsonNode upgrade) {
        Map<String, Long> releases = upgrade.path("Members")
                .valueStream()
                .filter(it -> it.path("Up").asBoolean())
                .collect(Collectors.groupingBy(
                        it -> it.path("Release").asString(), TreeMap::new, Collectors.counting()));
        if (releases.size() > 1) {
            return Finding.warning(
                    RELEASES,
                    "members run different releases: "
                            + releases.entrySet().stream()
                                    .map(it -> it.getValue() + " on " + it.getKey())
                                    .collect(Collectors.joining(", ")),
                    "Upgrade the rest; `steppe cluster upgrade` lists them.");
        }
        int version = upgrade.path("FeatureVersion").asInt();
        return version < upgrade.path("LatestFeatureVersion").asInt()
                ? Finding.warning(
                        RELEASES,
                        "the cluster is held at feature version " + version,
                        "Once you no longer want to go back, run `steppe cluster upgrade`.")
                : Finding.ok(RELEASES, "every member runs " + String.join("", releases.keySet()));
    }
}
