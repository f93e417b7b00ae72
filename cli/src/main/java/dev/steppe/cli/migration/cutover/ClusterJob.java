package dev.steppe.cli.migration.cutover;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.migration.source.NomadSource;
import dev.steppe.cli.progress.JobStateMonitor;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Durations;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One job on one of the two clusters, which have the same API. Every call may be made twice, so each is tried again
 * through a change of leader.
 *
 * @param credentials fields that the cluster wants in each job that it is sent, and never shows
 */
record ClusterJob(String cluster, CommandContext context, String id, ObjectNode credentials) {
    static boolean isOn(Optional<JsonNode> job) {
        return job.isPresent() && !job.get().path("Stop").asBoolean(false);
    }

    /** A copy of {@code job} with the counts of the groups that {@code other} has too. */
    static ObjectNode withCountsOf(JsonNode other, JsonNode job) {
        ObjectNode copy = (ObjectNode) job.deepCopy();
        for (JsonNode group : copy.path("TaskGroups")) {
            other.path("TaskGroups")
                    .valueStream()
                    .filter(it -> it.path("Name").equals(group.path("Name")))
                    .forEach(it -> ((ObjectNode) group).set("Count", it.path("Count")));
        }
        return copy;
    }

    Optional<JsonNode> find() {
        return call(client -> client.find(ApiPath.of("job/{}", id)));
    }

    JsonNode plan(JsonNode job) {
        ObjectNode request = request(job).put("Diff", true);
        return call(client -> client.put(ApiPath.of("job/{}/plan", id), request));
    }

    /** The file that this version was run from. */
    Optional<JsonNode> sourceFile(JsonNode job) {
        return call(client -> new NomadSource(client).submission(job))
                .map(it -> ((ObjectNode) it).retain("Source", "Format", "VariableFlags", "Variables"));
    }

    /** Runs the job, unless it runs in that form already. */
    void start(ObjectNode job, Optional<JsonNode> sourceFile) {
        call(client -> {
            Optional<JsonNode> current = client.find(ApiPath.of("job/{}", id));
            if (isOn(current) && current.get().equals(job)) {
                return false;
            }
            say("Starting it on " + cluster);
            ObjectNode request = request(job.deepCopy().put("Stop", false))
                    .put("EnforceIndex", true)
                    .put(
                            "JobModifyIndex",
                            current.map(it -> it.path("JobModifyIndex").asLong(0))
                                    .orElse(0L));
            sourceFile.ifPresent(it -> request.set("Submission", it));
            context.warn(text(client.put(ApiPath.of("job/{}", id), request), "Warnings"));
            return true;
        });
    }

    /**
     * Submits the running job as it is, which makes no version. Nomad asks more of a submission than of a plan or a stop,
     * such as a Vault token, and an undo is too late to find that out.
     */
    void rehearseStart(JsonNode job) {
        ObjectNode request = request(job).put("EnforceIndex", true).set("JobModifyIndex", job.path("JobModifyIndex"));
        try {
            if (plan(job).at("/Diff/Type").asString("").equals("None")) {
                call(client -> client.put(ApiPath.of("job/{}", id), request));
            }
        } catch (ApiRequestException error) {
            throw new CommandFailedException(
                    "it could not be started again if the move failed, so it is not stopped; %s may want VAULT_TOKEN or CONSUL_HTTP_TOKEN (%s)"
                            .formatted(cluster, error.getMessage()));
        }
    }

    /** Stops the job, and waits until its own tasks have ended. Its children go on. */
    void stop() {
        if (isOn(find())) {
            say("Stopping it on " + cluster);
            call(client -> client.delete(ApiPath.of("job/{}", id)));
        }
        if (!find().map(job -> new JobStateMonitor(context, job).awaitStopped()).orElse(true)) {
            throw new CommandFailedException("it may still run on " + cluster);
        }
    }

    /** An interrupted run may have stopped the job a moment ago, and a start would not wait for those tasks. */
    void awaitTasksIfStopped() {
        if (!isOn(find())) {
            stop();
        }
    }

    /** When the job was last started after a stop, as far back as its history goes. Later releases do not move that. */
    Instant startTime() {
        return Instant.EPOCH.plusNanos(call(client -> client.find(ApiPath.of("job/{}/versions", id))).stream()
                .flatMap(reply -> reply.path("Versions").valueStream())
                .takeWhile(version -> !version.path("Stop").asBoolean(false))
                .mapToLong(version -> version.path("SubmitTime").asLong(0))
                .min()
                .orElse(0));
    }

    boolean becomesHealthy(Duration timeout) {
        return find().filter(job -> new JobStateMonitor(context, job).awaitHealthy(timeout))
                .isPresent();
    }

    List<JsonNode> liveAllocations() {
        return call(client -> client.get(ApiPath.of("job/{}/allocations", id)))
                .valueStream()
                .filter(it -> text(it, "ClientStatus").matches("pending|running|unknown"))
                .toList();
    }

    List<JsonNode> children() {
        return call(client -> client.get(ApiPath.of("jobs").with("prefix", id + "/")))
                .valueStream()
                .filter(it -> text(it, "ParentID").equals(id))
                .toList();
    }

    /** A stopped child counts until its tasks have exited. */
    List<JsonNode> activeChildren() {
        return children().stream()
                .filter(child -> !text(child, "Status").equals("dead")
                        || child.at("/JobSummary/Summary")
                                .valueStream()
                                .anyMatch(group -> group.path("Running").asInt(0) > 0))
                .toList();
    }

    void awaitChildren(Duration timeout) {
        long started = System.nanoTime();
        for (boolean first = true; !activeChildren().isEmpty(); first = false) {
            if (System.nanoTime() - started > timeout.toNanos()) {
                throw new CommandFailedException("its children on %s are still at work after %s; raise -timeout"
                        .formatted(cluster, Durations.format(timeout)));
            }
            if (first) {
                say("Waiting for its children on " + cluster + " to end");
            }
            BlockingQueryWatcher.pause(Duration.ofMillis(500));
        }
    }

    /** Names the cluster in any error, since the two word theirs alike. */
    <T> T call(Function<ApiClient, T> request) {
        try {
            return BlockingQueryWatcher.throughOutage(() -> request.apply(context.client()));
        } catch (ApiRequestException error) {
            throw error.withMessage(
                    error.isForbidden()
                            ? "%s refuses the token (%s); it needs list-jobs, read-job and submit-job in the job's namespace, and the right to mount its volumes"
                                    .formatted(cluster, error.getMessage())
                            : cluster + ": " + error.getMessage());
        }
    }

    void say(String step) {
        context.printer().step(TextColour.PLAIN, step);
    }

    /** The job goes to the region that was asked, whatever the other cluster calls its own. */
    private ObjectNode request(JsonNode job) {
        return Json.object()
                .set("Job", NomadSource.specOf(job).without("Region").setAll(credentials));
    }
}
