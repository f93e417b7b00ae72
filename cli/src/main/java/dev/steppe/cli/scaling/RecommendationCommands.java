package dev.steppe.cli.scaling;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe recommendation} commands. */
@Command(
        name = "recommendation",
        description = "Review the stored recommendations for tasks' CPU and memory.",
        subcommands = {
            RecommendationCommands.ListRecommendations.class,
            RecommendationCommands.ShowRecommendation.class,
            RecommendationCommands.ApplyRecommendations.class,
            RecommendationCommands.DismissRecommendations.class
        })
public final class RecommendationCommands {

    @Command(name = "list", description = "List the recommendations.")
    static final class ListRecommendations extends ApiCommand {
        @Option(names = "-job", paramLabel = "<id>", description = "List only this job's.")
        private String job = "";

        @Option(names = "-group", paramLabel = "<name>", description = "With -job, list only this group's.")
        private String group = "";

        @Option(names = "-task", paramLabel = "<name>", description = "With -group, list only this task's.")
        private String task = "";

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(
                    context,
                    ApiPath.of("recommendations")
                            .with("job", job)
                            .with("group", group)
                            .with("task", task),
                    fields(context));
        }
    }

    @Command(name = "info", description = "Show a recommendation, with its evidence.")
    static final class ShowRecommendation extends ApiCommand {
        @Parameters(paramLabel = "RECOMMENDATION", description = "Its ID, or the start of it.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode found = context.resolver().recommendation(id);
            return context.show(found, () -> {
                context.printer().fields(fields(context), found);
                context.printer().entries("Stats", found.path("Stats"));
                context.printer().entries("Meta", found.path("Meta"));
            });
        }
    }

    @Command(name = "apply", description = "Resize tasks as recommended. It follows the rollout of a single job.")
    static final class ApplyRecommendations extends ApiCommand {
        @Parameters(arity = "1..*", paramLabel = "RECOMMENDATION", description = "Its ID, or the start of it.")
        private List<String> ids = new ArrayList<>();

        @Option(names = "-policy-override", description = "Ask to override soft policies.")
        private boolean policyOverride;

        @Mixin
        private DetachOption detachOption = new DetachOption();

        @Override
        protected int run(CommandContext context) {
            JsonNode reply = send(context, Json.object().put("PolicyOverride", policyOverride), "Apply", ids);
            JsonNode updated = reply.path("UpdatedJobs");
            context.show(
                    reply,
                    () -> context.printer()
                            .section(
                                    "Resized",
                                    new TextTable()
                                            .keys("Namespace")
                                            .add("Job", "JobID")
                                            .add("Eval ID", "EvalID"),
                                    JsonTableRows.of(updated)));
            if (!reply.path("Errors").isEmpty()) {
                throw new CommandFailedException(reply.path("Errors")
                        .valueStream()
                        .map(it -> "job " + Problems.quote(JsonTableRows.text(it, "JobID")) + ": "
                                + JsonTableRows.text(it, "Error"))
                        .collect(Collectors.joining("; ")));
            }
            if (updated.size() == 1) {
                return detachOption.followRelease(context.withoutJson(), updated.path(0));
            }
            updated.forEach(job -> context.warn(JsonTableRows.text(job, "Warnings")));
            return ExitCode.OK;
        }
    }

    @Command(name = "dismiss", description = "Drop recommendations.")
    static final class DismissRecommendations extends ApiCommand {
        @Parameters(arity = "1..*", paramLabel = "RECOMMENDATION", description = "Its ID, or the start of it.")
        private List<String> ids = new ArrayList<>();

        @Override
        protected int run(CommandContext context) {
            return context.showDone(send(context, Json.object(), "Dismiss", ids), "Dismissed");
        }
    }

    private static JsonNode send(CommandContext context, ObjectNode request, String list, List<String> ids) {
        ids.forEach(id -> request.withArrayProperty(list)
                .add(context.resolver().recommendation(id).path("ID")));
        return context.client().put(ApiPath.of("recommendations/apply"), request);
    }

    private static TextTable fields(CommandContext context) {
        return new TextTable()
                .add("ID", it -> context.printer().id(it.path("ID")))
                .keys("Namespace")
                .add("Job", "JobID")
                .keys("Group", "Task", "Resource", "Current", "Value");
    }
}
