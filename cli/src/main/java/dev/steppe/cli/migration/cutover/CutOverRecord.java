package dev.steppe.cli.migration.cutover;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Steppe's note that a job is being stopped on one cluster in order to start on the other. Ending it also launches the
 * turns that a periodic job missed in between.
 */
record CutOverRecord(ClusterJob nomad, ClusterJob steppe) {
    /** The time for a launch that is due to show in a cluster's list, and the most that the clusters' clocks may differ. */
    static final Duration SETTLE = Duration.ofSeconds(2);

    boolean isOpen() {
        return find().isPresent();
    }

    /** Whether it is open for a move to that cluster. */
    boolean leadsTo(ClusterJob target) {
        return find().filter(open -> open.path("Back").asBoolean(false) == target.equals(nomad))
                .isPresent();
    }

    void begin(ClusterJob target) {
        steppe.call(client -> client.put(route(""), Json.object().put("Back", target.equals(nomad))));
    }

    /** Does nothing unless the record is open. {@code holder} is where the job has been started. */
    void end(ClusterJob holder) {
        JsonNode open = find().orElse(null);
        if (open == null) {
            return;
        }
        JsonNode job = holder.find().orElseGet(Json::object);
        boolean onNomad = holder.equals(nomad);
        // A launch on Steppe would be unknown to Nomad, which could then overlap it.
        boolean forceOnNomad = onNomad && job.at("/Periodic/ProhibitOverlap").asBoolean(false);
        // Nomad takes a schedule up a moment after the job's SubmitTime.
        Instant until = holder.startTime().plusSeconds(1);
        ObjectNode request = Json.object().put("Until", until.toString()).put("Launch", !forceOnNomad);
        if (job.hasNonNull("Periodic")) {
            BlockingQueryWatcher.pause(onNomad ? SETTLE.plusSeconds(1) : Duration.ZERO);
            long earliest = Instant.parse(text(open, "Began")).getEpochSecond() - 60;
            nomad.children().stream()
                    .map(child -> text(child, "ID").substring(nomad.id().length()))
                    .filter(suffix -> suffix.matches("/periodic-\\d{1,18}"))
                    .map(suffix -> Long.parseLong(suffix.substring("/periodic-".length())))
                    .filter(second -> second >= earliest)
                    .forEach(request.putArray("LaunchedElsewhere")::add);
        }
        JsonNode ended = steppe.call(client -> client.put(route("/end"), request));
        if (ended.path("Launched").asInt(0) > 0) {
            steppe.say("Launches on Steppe for turns that came meanwhile: " + text(ended, "Launched"));
        } else if (forceOnNomad
                && ended.path("Missed").asInt(0) > 0
                && nomad.activeChildren().isEmpty()
                && steppe.activeChildren().isEmpty()) {
            nomad.say("Launching it on Nomad for a turn that came meanwhile");
            nomad.context().client().put(ApiPath.of("job/{}/periodic/force", nomad.id()), Json.object());
        }
    }

    private Optional<JsonNode> find() {
        return steppe.call(client -> client.find(route("")));
    }

    private ApiPath route(String suffix) {
        return ApiPath.of("steppe/job/{}/cut-over" + suffix, steppe.id());
    }
}
