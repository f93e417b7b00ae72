package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "inspect", description = "Print a job as JSON, which `job run` takes.")
final class JobInspectCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-version", paramLabel = "<number>", description = "Print this version.")
    private @Nullable Long version;

    @Override
    protected int run(CommandContext context) {
        JsonNode job = context.resolver().job(id);
        if (version != null) {
            job = context.client()
                    .get(ApiPath.to("job/{}/versions", job))
                    .path("Versions")
                    .valueStream()
                    .filter(it -> it.path("Version").asLong(0) == version)
                    .findFirst()
                    .orElseThrow(() -> new CommandFailedException("the job has no version " + version));
        }
        context.printJson(context.json() ? job : Json.object().set("Job", job));
        return ExitCode.OK;
    }
}
