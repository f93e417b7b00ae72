package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.view.PlacementFailurePrinter;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Follows an evaluation and its follow-up evaluations.
 *
 * @param groups the groups whose placement failures fail the command
 */
record EvaluationMonitor(CommandContext context, Predicate<String> groups) {
    private static final int MAX_LISTED = 10;

    /** {@code deploymentId} is empty if the evaluation belongs to no deployment. */
    record Outcome(int code, ChangedJobReference job, String deploymentId) {}

    Outcome follow(String id) {
        JsonNode first = awaitEnd(id);
        ChangedJobReference job =
                ChangedJobReference.of(context, first, first.path("CreateIndex").asLong(0));
        JsonNode evaluation = resolveCanceled(first);
        while (true) {
            printPlacements(evaluation);
            if (text(evaluation, "Status").equals("failed")) {
                context.printer().step(TextColour.RED, "Evaluation failed: " + text(evaluation, "StatusDescription"));
                return new Outcome(ExitCode.FAILED, job, "");
            }
            if (PlacementFailurePrinter.explain(context.printer(), evaluation)
                    && evaluation.path("FailedTGAllocs").propertyNames().stream()
                            .anyMatch(groups)) {
                context.printer().line("What is missing will be placed as soon as there is room for it.");
                return new Outcome(ExitCode.NOT_PLACED, job, "");
            }
            if (text(evaluation, "NextEval").isEmpty()) {
                return new Outcome(ExitCode.OK, job, text(evaluation, "DeploymentID"));
            }
            evaluation = resolveCanceled(awaitEnd(text(evaluation, "NextEval")));
        }
    }

    private JsonNode awaitEnd(String id) {
        return new BlockingQueryWatcher(context.client(), ApiPath.of("evaluation/{}", id))
                .until(it -> !text(it, "Status").equals("pending"));
    }

    /**
     * The broker cancels an evaluation in favour of a newer one for the same job. This returns the newer one, whose
     * outcome counts.
     */
    private JsonNode resolveCanceled(JsonNode evaluation) {
        if (!text(evaluation, "Status").equals("canceled")) {
            return evaluation;
        }
        ApiPath others = ApiPath.of("job/{}/evaluations", text(evaluation, "JobID"))
                .with("namespace", text(evaluation, "Namespace"));
        return JsonTableRows.newestFirst(context.client().get(others)).reversed().stream()
                .filter(it -> it.path("CreateIndex").asLong()
                        > evaluation.path("CreateIndex").asLong())
                .filter(it -> !text(it, "Status").equals("canceled") && !it.hasNonNull("WaitUntil"))
                .findFirst()
                .map(it -> resolveCanceled(awaitEnd(text(it, "ID"))))
                .orElse(evaluation);
    }

    private void printPlacements(JsonNode evaluation) {
        TerminalPrinter printer = context.printer();
        List<JsonNode> allocations = JsonTableRows.newestFirst(
                new BlockingQueryWatcher(context.client(), ApiPath.to("evaluation/{}/allocations", evaluation)).next());
        List<JsonNode> created = allocations.stream()
                .filter(it -> it.path("CreateIndex").asLong()
                        > evaluation.path("CreateIndex").asLong())
                .toList();
        int listed = printer.verbose() ? created.size() : Math.min(MAX_LISTED, created.size());
        for (JsonNode it : created.subList(0, listed)) {
            printer.step(
                    TextColour.PLAIN,
                    "Placed %s on %s as %s"
                            .formatted(text(it, "Name"), text(it, "NodeName"), printer.id(it.path("ID"))));
        }
        if (created.size() > listed) {
            printer.step(TextColour.PLAIN, "Placed " + (created.size() - listed) + " more");
        }
    }
}
