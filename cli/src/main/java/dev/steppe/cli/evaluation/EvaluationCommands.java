package dev.steppe.cli.evaluation;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.view.PlacementFailurePrinter;
import dev.steppe.cli.view.StatusTables;
import dev.steppe.model.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe eval} commands. */
@Command(
        name = "eval",
        description = "Look into the scheduler's decisions.",
        subcommands = {
            EvaluationCommands.ListEvaluations.class,
            EvaluationCommands.ShowEvaluation.class,
            EvaluationCommands.DeleteEvaluations.class
        })
public final class EvaluationCommands {

    @Command(name = "list", description = "List the evaluations, newest first.")
    static final class ListEvaluations extends ApiCommand {
        @Option(names = "-job", paramLabel = "<id>", description = "List only this job's.")
        private @Nullable String job;

        @Option(names = "-status", paramLabel = "<status>", description = "List only those with this status.")
        private @Nullable String status;

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            ApiPath route = ApiPath.of("evaluations")
                    .with("job", job)
                    .with("status", status)
                    .with("reverse", true);
            return pagination.list(context, route, fields(context));
        }
    }

    @Command(name = "status", description = "Show an evaluation, and what it could not place.")
    static final class ShowEvaluation extends ApiCommand {
        @Parameters(
                paramLabel = "EVALUATION",
                description = "An evaluation's ID, or the start of it. Without one, all are listed.",
                arity = "0..1")
        private @Nullable String id;

        @Option(
                names = "-monitor",
                description = "Follow it to its end, and exit with 2 if something could not be placed.")
        private boolean monitor;

        @Override
        protected int run(CommandContext context) {
            if (id == null) {
                return context.showList(context.client().get(ApiPath.of("evaluations")), fields(context));
            }
            JsonNode found = context.resolver().evaluation(id);
            int exit = monitor
                    ? new DetachOption()
                            .followPlacement(
                                    context.withoutJson(), Json.object().put("EvalID", text(found, "ID")))
                    : ExitCode.OK;
            JsonNode evaluation = monitor ? context.client().get(ApiPath.to("evaluation/{}", found)) : found;
            TerminalPrinter printer = context.printer();
            context.show(evaluation, () -> {
                printer.fields(
                        fields(context)
                                .keys("Type")
                                .add("Description", "StatusDescription")
                                .add("Node ID", it -> printer.id(it.path("NodeID")))
                                .add("Previous", it -> printer.id(it.path("PreviousEval")))
                                .add("Next", it -> printer.id(it.path("NextEval")))
                                .add("Blocked", it -> printer.id(it.path("BlockedEval"))),
                        evaluation);
                if (!monitor) {
                    PlacementFailurePrinter.explain(printer, evaluation);
                }
            });
            return exit;
        }
    }

    @Command(name = "delete", description = "Delete evaluations, while the broker is paused.")
    static final class DeleteEvaluations extends ApiCommand {
        @Parameters(paramLabel = "EVALUATION", description = "An evaluation's ID, or the start of it.", arity = "0..1")
        private @Nullable String id;

        @Option(names = "-filter", paramLabel = "<expression>", description = "Delete all that match.")
        private String filter = "";

        @Option(names = "-yes", description = "Do not ask before deleting by a filter.")
        private boolean yes;

        @Override
        protected int run(CommandContext context) throws IOException {
            if ((id == null) == filter.isEmpty()) {
                throw new CommandFailedException("give either an evaluation or -filter");
            }
            ObjectNode request = Json.object().put("Filter", filter);
            if (id != null) {
                request.putArray("EvalIDs").add(text(context.resolver().evaluation(id), "ID"));
            } else if (!yes) {
                context.confirm("Delete every evaluation that matches, in every namespace?");
            }
            JsonNode reply = context.client()
                    .call("DELETE", ApiPath.of("evaluations"), request)
                    .json();
            return context.showDone(reply, "Evaluations deleted: " + text(reply, "Count"));
        }
    }

    private static TextTable fields(CommandContext context) {
        return StatusTables.evaluations(context.printer())
                .add("Job ID", "JobID")
                .keys("Namespace")
                .add(
                        "Placement Failures",
                        it -> String.valueOf(!it.path("FailedTGAllocs").isEmpty()));
    }
}
