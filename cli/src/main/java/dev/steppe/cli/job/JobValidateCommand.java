package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.cron.PeriodicRules;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.plugin.PluginDriverRules;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "validate", description = "Check a job without storing it. Works without a cluster too.")
final class JobValidateCommand extends ApiCommand {
    @Parameters(paramLabel = "FILE", description = JobFileOptions.FILE_HELP)
    private Path file = Path.of("-");

    @Mixin
    private JobFileOptions source = new JobFileOptions();

    @Override
    protected int run(CommandContext context) throws IOException {
        JsonNode result = validate(context, source.load(context.terminal(), file));
        String error = JsonTableRows.text(result, "Error");
        context.show(result, () -> context.warn(JsonTableRows.text(result, "Warnings")));
        if (!error.isEmpty()) {
            throw new CommandFailedException("invalid job: " + error.strip());
        }
        context.printer().line(TextColour.GREEN, "Job validation successful");
        return ExitCode.OK;
    }

    private static JsonNode validate(CommandContext context, JobFileOptions.LoadedJob loaded) {
        try {
            return context.client().put(loaded.route("validate/job"), loaded.request());
        } catch (ApiRequestException error) {
            if (error.wasAnswered()) {
                throw error;
            }
        }
        context.warn("No cluster answers at " + context.client().address() + ", so only the job itself is checked.");
        Problems problems = new Problems();
        Job job = JobReader.readForAnyDriver(loaded.job(), problems);
        PeriodicRules.check(job, Instant.now(), problems);
        PluginDriverRules.checkOffline(job, problems);
        ObjectNode result = Json.object().put("Error", problems.errorText()).put("Warnings", problems.warningText());
        problems.errors().forEach(result.putArray("ValidationErrors")::add);
        return result;
    }
}
