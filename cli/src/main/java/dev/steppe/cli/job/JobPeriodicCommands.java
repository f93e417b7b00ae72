package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code steppe job periodic} commands. */
@Command(
        name = "periodic",
        description = "Launch periodic jobs by hand.",
        subcommands = {JobPeriodicCommands.ForceLaunch.class})
public final class JobPeriodicCommands {

    @Command(name = "force", description = "Launch a periodic job now.")
    static final class ForceLaunch extends ApiCommand {
        @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
        private String id = "";

        @Mixin
        private DetachOption detachOption = new DetachOption();

        @Override
        protected int run(CommandContext context) {
            return detachOption.followPlacement(
                    context,
                    context.client()
                            .put(
                                    ApiPath.to(
                                            "job/{}/periodic/force",
                                            context.resolver().job(id)),
                                    Json.object()));
        }
    }
}
