package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "eval", description = "Have the scheduler look at a job again.")
final class JobEvaluateCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(
            names = "-force-reschedule",
            description = "Replace failed allocations now, whatever their reschedule policy says.")
    private boolean forceReschedule;

    @Mixin
    private DetachOption detachOption = new DetachOption();

    @Override
    protected int run(CommandContext context) {
        JsonNode job = context.resolver().job(id);
        ObjectNode request = Json.object().put("JobID", text(job, "ID"));
        request.putObject("EvalOptions").put("ForceReschedule", forceReschedule);
        return detachOption.followPlacement(context, context.client().put(ApiPath.to("job/{}/evaluate", job), request));
    }
}
