package dev.steppe.agent.consul.external;

import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Advertisements;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/**
 * One instance of a job's service, in the form that a real Consul agent takes.
 *
 * @param knownChecks the checks that Consul has now, by ID
 */
record ConsulRegistration(
        String id, Advertisements.Entry service, Map<String, String> addedMeta, JsonNode knownChecks) {
    /** Long enough for this agent to be restarted. */
    private static final String CHECK_TTL = "90s";

    record TtlCheck(String checkId, String name, String status, String output) {
        Map<String, String> update() {
            return Map.of("Status", status, "Output", output);
        }
    }

    List<TtlCheck> checks() {
        return IntStream.range(0, service.checks().size()).mapToObj(this::check).toList();
    }

    Map<String, Object> body() {
        List<Map<String, String>> checks = checks().stream()
                .map(check -> Map.of(
                        "CheckID", check.checkId(), "Name", check.name(), "Status", check.status(), "TTL", CHECK_TTL))
                .toList();
        return Map.of(
                "ID",
                id,
                "Name",
                service.name(),
                "Address",
                service.address(),
                "Port",
                service.port(),
                "Tags",
                service.tags(),
                "Meta",
                meta(),
                "Checks",
                checks);
    }

    /** Whether Consul's entry, which has {@code checkCount} checks, says the same but for the checks' states. */
    boolean isRegisteredAs(JsonNode known, long checkCount) {
        return known.path("Service").asString("").equals(service.name())
                && known.path("Address").asString("").equals(service.address())
                && known.path("Port").asInt(0) == service.port()
                && known.path("Tags")
                        .valueStream()
                        .map(JsonNode::asString)
                        .toList()
                        .equals(service.tags())
                && known.path("Meta").equals(Json.MAPPER.valueToTree(meta()))
                && checkCount == service.checks().size()
                && checks().stream()
                        .allMatch(check -> knownChecks
                                .path(check.checkId())
                                .path("Name")
                                .asString("")
                                .equals(check.name()));
    }

    private Map<String, String> meta() {
        Map<String, String> meta = new TreeMap<>(service.meta());
        meta.putAll(addedMeta);
        return meta;
    }

    /** A check that has not run since this agent started keeps the state that Consul has for it. */
    private TtlCheck check(int position) {
        CheckStatus check = service.checks().get(position);
        String checkId = id + "-" + position;
        String status = check.status() == ServiceHealth.PENDING
                ? knownChecks.path(checkId).path("Status").asString("critical")
                : Json.name(check.status());
        return new TtlCheck(checkId, check.name().isEmpty() ? checkId : check.name(), status, check.output());
    }
}
