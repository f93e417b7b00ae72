package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import tools.jackson.databind.JsonNode;

/** Follows a version that waits for its dependencies, or for its turn under a cap, until the wait is over. */
record JobWaitMonitor(ChangedJobReference job) {
    /**
     * Hands {@code then} the evaluation that ended the wait. It gives up if the wait needs someone to act, but the
     * version goes on waiting.
     */
    int follow(ToIntFunction<JsonNode> then) {
        Optional<JsonNode> first = job.current();
        Optional<JsonNode> now = first;
        String shown = "";
        while (now.isPresent() && now.get().hasNonNull("Waiting") && isSame(now.get(), first.orElseThrow())) {
            String reason = text(now.get().path("Waiting"), "Reason");
            if (now.get().at("/Waiting/Stuck").asBoolean(false)) {
                return job.report(ExitCode.NOT_PLACED, "is " + reason + ". It starts by itself once that is mended.");
            }
            if (!reason.equals(shown)) {
                job.context().printer().step(TextColour.PLAIN, "Job " + Problems.quote(job.id()) + " is " + reason);
                shown = reason;
            }
            BlockingQueryWatcher.pause(Duration.ofMillis(250));
            now = job.current();
        }
        if (now.isEmpty()) {
            return job.report(ExitCode.FAILED, "has been stopped");
        }
        Optional<JsonNode> ending = ending();
        return ending.isPresent() && isSame(now.get(), first.orElseThrow())
                ? then.applyAsInt(ending.get())
                : job.report(
                        ExitCode.FAILED, "has changed since: version " + text(now.get(), "Version") + " took over");
    }

    /** The evaluation that ended the wait, if it has ended. */
    Optional<JsonNode> ending() {
        return JsonTableRows.newestFirst(job.watch("/evaluations").next()).reversed().stream()
                .filter(it -> it.path("CreateIndex").asLong(0) > job.since())
                .filter(it -> Set.of("dependency-met", "queue-turn").contains(text(it, "TriggeredBy")))
                .findFirst();
    }

    private static boolean isSame(JsonNode one, JsonNode other) {
        return ExpectedJobOutcome.Release.specOf(one).equals(ExpectedJobOutcome.Release.specOf(other));
    }
}
