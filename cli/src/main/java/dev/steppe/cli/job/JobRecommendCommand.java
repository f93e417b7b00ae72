package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.scaling.JobSizing;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "recommend", description = "Propose CPU and memory for a job's tasks, from what they have used.")
final class JobRecommendCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-apply", description = "Roll out the proposed sizes, unless the job changes meanwhile.")
    private boolean apply;

    @Option(
            names = "-check-index",
            paramLabel = "<index>",
            description = "Apply only if the job's modify index is this.")
    private @Nullable Long checkIndex;

    @Option(
            names = "-min-history",
            paramLabel = "<duration>",
            description = "Trust a history of this length, as after a load test.")
    private String minHistory = "";

    @Option(names = "-policy-override", description = "Ask to override soft policies.")
    private boolean policyOverride;

    @Mixin
    private DetachOption detachOption = new DetachOption();

    @Override
    protected int run(CommandContext context) {
        if (!apply && (checkIndex != null || policyOverride)) {
            throw new CommandFailedException("-check-index and -policy-override go with -apply");
        }
        JsonNode job = context.resolver().job(id);
        JobSizing sizing = JobSizing.read(context, job, minHistory);
        if (!apply) {
            return context.show(sizing.report(), () -> {
                sizing.print(context.printer());
                if (!sizing.changes().isEmpty()) {
                    context.printer()
                            .line("Add `-apply -check-index %d` to roll this out.".formatted(sizing.jobModifyIndex()));
                }
            });
        }
        sizing.print(context.printer());
        if (sizing.changes().isEmpty()) {
            return context.showDone(sizing.report(), "Nothing to apply.");
        }
        ObjectNode request = Json.object()
                .put("JobModifyIndex", requireNonNullElse(checkIndex, sizing.jobModifyIndex()))
                .put("PolicyOverride", policyOverride)
                .set("Sizes", sizing.changes());
        ObjectNode target =
                Json.object().put("ID", text(sizing.report(), "JobID")).put("Namespace", text(job, "Namespace"));
        JsonNode reply = context.client().put(ApiPath.to("steppe/job/{}/resize", target), request);
        context.printer()
                .step(TextColour.PLAIN, "Resized. Put the sizes in the job's file too, or its next run undoes them");
        return detachOption.followRelease(context, reply);
    }
}
