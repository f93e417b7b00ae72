package dev.steppe.cli.migration.cutover;

import static dev.steppe.cli.migration.cutover.ClusterJob.isOn;
import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.cli.view.JobDiffPrinter;
import dev.steppe.cli.view.PlacementFailurePrinter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Moves one job from the {@code source} cluster to the {@code target}. It keeps nothing of its own: each step looks at
 * the clusters and does what is missing, so a second run takes up wherever the first was interrupted. The one state that
 * the two jobs do not explain, in which both are stopped, is explained by the {@link CutOverRecord}.
 */
final class CutOver {
    /** How often the job may be scaled on the source while the target catches up. */
    private static final int MAX_ROUNDS = 5;

    /** A launch that is this near is let pass first, so that there is seldom one to make up for. */
    private static final Duration IMMINENT = Duration.ofSeconds(8);

    enum Cluster {
        NOMAD,
        STEPPE
    }

    /**
     * @param stopFirst null to go by the job
     * @param use whose version to start if the two differ; null to refuse
     * @param asks whether cautions must be confirmed
     */
    record Options(
            boolean back,
            @Nullable Boolean stopFirst,
            @Nullable Cluster use,
            Duration timeout,
            boolean asks) {}

    /** {@code workLeft} says that batch work goes on on the source. */
    record Outcome(boolean moved, boolean workLeft, String message) {}

    private final ClusterJob steppe;
    private final ClusterJob source;
    private final ClusterJob target;
    private final CutOverRecord record;
    private final Machines machines;
    private final Options options;

    CutOver(ClusterJob nomad, ClusterJob steppe, Machines machines, Options options) {
        this.machines = machines;
        this.steppe = steppe;
        this.source = options.back() ? steppe : nomad;
        this.target = options.back() ? nomad : steppe;
        this.record = new CutOverRecord(nomad, steppe);
        this.options = options;
    }

    Outcome run() throws IOException {
        JsonNode job = leaving();
        if (text(job, "Type").endsWith("batch") && !launchesChildren(job)) {
            boolean atWork = source.find()
                    .filter(it -> !text(it, "Status").equals("dead"))
                    .isPresent();
            return new Outcome(
                    false,
                    atWork,
                    atWork
                            ? "is batch work that has yet to end on " + source.cluster() + ", and is left to end there"
                            : "is batch work that has ended, and is not run again");
        }
        if (steppe.find().isEmpty()) {
            throw new CommandFailedException("Steppe does not have the job; copy it with `steppe import` first");
        }
        if (isOn(source.find())) {
            record.end(source); // left by an undo, or by a move the other way
        } else if (record.leadsTo(source)) {
            // The source's copy may never have run, so its counts say nothing.
            source.stop();
            target.awaitTasksIfStopped();
            if (!resume(target, source)) {
                throw new CommandFailedException("it is started again on " + target.cluster() + ", but NOT HEALTHY");
            }
            return outcome(job, true, "has returned to " + target.cluster());
        } else if (!record.isOpen()) {
            source.stop();
            return isOn(target.find())
                    ? outcome(job, false, "is on " + target.cluster() + " already")
                    : new Outcome(false, false, "is stopped on both clusters, and stays so");
        }
        move(job);
        return outcome(job, true, "has moved to " + target.cluster());
    }

    private void move(JsonNode job) throws IOException {
        JobFootprint footprint = new JobFootprint(job, source.liveAllocations(), machines);
        Optional<String> exclusive = options.stopFirst() == null
                ? footprint.whyOnlyOneMayRun()
                : Optional.of("-stop-first says so").filter(_ -> Boolean.TRUE.equals(options.stopFirst()));
        JsonNode plan = check(job, footprint);
        boolean periodic = job.hasNonNull("Periodic") && !job.hasNonNull("ParameterizedJob");
        boolean stopsFirst = exclusive.isPresent() || periodic || record.isOpen();
        if (stopsFirst && isOn(source.find())) {
            exclusive.ifPresent(why -> source.say("It must not run twice: " + why));
            if (!options.back()) {
                source.rehearseStart(job);
            }
            TimeFormatter.instant(plan.path("NextPeriodicLaunch")).ifPresent(this::letPass);
            record.begin(target);
        }
        try {
            if (stopsFirst) {
                source.stop();
                target.awaitTasksIfStopped();
                if (periodic) {
                    BlockingQueryWatcher.pause(CutOverRecord.SETTLE);
                }
                if (launchesChildren(job)
                        && !isOn(target.find())
                        && (exclusive.isPresent()
                                || job.at("/Periodic/ProhibitOverlap").asBoolean(false))) {
                    source.awaitChildren(options.timeout());
                }
            }
            startOnTarget();
        } catch (CommandFailedException failure) {
            throw new CommandFailedException(failure.getMessage() + ". " + undo(stopsFirst));
        }
        try {
            record.end(target);
            source.stop();
        } catch (CommandFailedException failure) {
            throw new CommandFailedException("%s. It runs on %s; run this command again to finish the move"
                    .formatted(failure.getMessage(), target.cluster()));
        }
    }

    /** Refuses whatever can be known to fail, while nothing has changed. Returns the target's plan. */
    private JsonNode check(JsonNode job, JobFootprint footprint) throws IOException {
        if (job.hasNonNull("Multiregion")) {
            throw new CommandFailedException(
                    "it is for several regions, and a cut-over moves one; run it and stop it by hand");
        }
        if (launchesChildren(job)
                && source.activeChildren().stream()
                        .anyMatch(it -> it.path("Periodic").asBoolean(false))) {
            throw new CommandFailedException(
                    "its dispatched children keep schedules of their own on %s; stop them, move the job, and dispatch them again"
                            .formatted(source.cluster()));
        }
        if (options.use() == null && isOn(source.find()) && footprint.isBetweenReleases()) {
            throw new CommandFailedException(
                    "its release on %s has failed or is under way, and an older version still serves; promote it, let it end or revert it, or start the newer one with -use %s"
                            .formatted(source.cluster(), options.back() ? "steppe" : "nomad"));
        }
        if (launchesChildren(job)) {
            target.children();
        }
        try {
            source.plan(job); // takes the same rights as stopping it
        } catch (ApiRequestException error) {
            if (error.isForbidden()) {
                throw error;
            }
        }
        JsonNode plan = target.plan(arriving(job).job().deepCopy().put("Stop", false));
        if (isOn(source.find())) {
            if (!isOn(target.find())
                    && PlacementFailurePrinter.explain(target.context().printer(), plan)) {
                throw new CommandFailedException(target.cluster() + " cannot place all of it. Nothing has changed");
            }
            List<String> cautions = footprint.cautions(plan, !options.back());
            cautions.forEach(source.context()::warn);
            if (!cautions.isEmpty() && options.asks()) {
                source.context().confirm("Move it all the same?");
            }
        }
        return plan;
    }

    private void letPass(Instant launch) {
        Duration left = Instant.now().until(launch);
        if (left.isPositive() && left.compareTo(IMMINENT) < 0) {
            BlockingQueryWatcher.pause(left);
        }
    }

    /** Returns once the target is healthy in the form that the job has on the source by then. */
    private void startOnTarget() {
        for (int round = 0; round < MAX_ROUNDS; round++) {
            JsonNode job = leaving();
            Arriving arriving = arriving(job);
            target.start(arriving.job(), arriving.sourceFile());
            if (!launchesChildren(job) && !target.becomesHealthy(options.timeout())) {
                throw new CommandFailedException("it did not become healthy on " + target.cluster());
            }
            if (leaving().path("JobModifyIndex").equals(job.path("JobModifyIndex"))) {
                return;
            }
            source.say("It has changed on " + source.cluster() + " meanwhile");
        }
        throw new CommandFailedException("it keeps changing on " + source.cluster() + "; pause whatever scales it");
    }

    /** Returns a sentence on where the job now runs. The source starts only once the target is known to have stopped. */
    private String undo(boolean stoppedFirst) {
        try {
            if (!stoppedFirst && !isOn(source.find())) {
                return "Somebody has stopped it on %s, so it is left as it is on %s"
                        .formatted(source.cluster(), target.cluster());
            }
            target.stop();
            if (!stoppedFirst) {
                return "It is stopped on %s, and untouched on %s".formatted(target.cluster(), source.cluster());
            }
            return "It is stopped on %s, and %s on %s"
                    .formatted(
                            target.cluster(),
                            resume(source, target) ? "runs again" : "started again but NOT HEALTHY",
                            source.cluster());
        } catch (CommandFailedException failure) {
            return "Undoing the move failed too (%s), so it may run on %s. Run this command again, %s -back to return it"
                    .formatted(
                            failure.getMessage(),
                            stoppedFirst ? "neither cluster" : "both clusters",
                            options.back() ? "or without" : "or with");
        }
    }

    /** Starts the job as it was on the cluster that it has left. Returns whether it is healthy there. */
    private boolean resume(ClusterJob home, ClusterJob other) {
        JsonNode job = copyOn(home, other);
        home.start((ObjectNode) job, home.sourceFile(job));
        record.end(home);
        return launchesChildren(job) || home.becomesHealthy(options.timeout());
    }

    private JsonNode leaving() {
        return copyOn(source, target);
    }

    /** Nomad forgets a stopped job after some hours, and the other copy then stands in. */
    private static JsonNode copyOn(ClusterJob cluster, ClusterJob other) {
        return cluster.find()
                .or(other::find)
                .orElseThrow(() -> new CommandFailedException("neither cluster has the job"));
    }

    private record Arriving(ObjectNode job, Optional<JsonNode> sourceFile) {}

    /** What to start: the target's own copy if it has one, at the source's present counts. */
    private Arriving arriving(JsonNode leaving) {
        JsonNode own = target.find().orElse(null);
        if (own == null || options.use() == (options.back() ? Cluster.STEPPE : Cluster.NOMAD)) {
            return new Arriving((ObjectNode) leaving, source.sourceFile(leaving));
        }
        if (options.use() == null && source.find().isPresent()) {
            requireSameSpec(options.back() ? own : leaving, options.back() ? leaving : own);
        }
        return new Arriving(ClusterJob.withCountsOf(leaving, own), target.sourceFile(own));
    }

    /** Steppe compares them, since the two clusters fill in defaults differently. */
    private void requireSameSpec(JsonNode onNomad, JsonNode onSteppe) {
        try {
            JsonNode diff = steppe.plan(
                            ClusterJob.withCountsOf(onSteppe, onNomad).set("Stop", onSteppe.path("Stop")))
                    .path("Diff");
            if (text(diff, "Type").equals("None")) {
                return;
            }
            steppe.context().printer().heading("From Steppe's version to Nomad's");
            new JobDiffPrinter(steppe.context().printer()).job(diff);
        } catch (ApiRequestException error) {
            if (error.status() != 400) {
                throw error;
            }
            steppe.context().printer().line(TextColour.YELLOW, "Nomad's version is refused by " + error.getMessage());
        }
        throw new CommandFailedException("it differs between the two clusters; "
                + (options.back() ? "" : "run `steppe import` again, or ")
                + "choose the version to start with -use nomad or -use steppe");
    }

    private Outcome outcome(JsonNode job, boolean moved, String message) {
        int left = launchesChildren(job) ? source.activeChildren().size() : 0;
        return new Outcome(
                moved,
                left > 0,
                left == 0
                        ? message
                        : "%s, but %d of its children have yet to end on %s"
                                .formatted(message, left, source.cluster()));
    }

    private static boolean launchesChildren(JsonNode job) {
        return job.hasNonNull("Periodic")
                || (job.hasNonNull("ParameterizedJob")
                        && !job.path("Dispatched").asBoolean(false));
    }
}
