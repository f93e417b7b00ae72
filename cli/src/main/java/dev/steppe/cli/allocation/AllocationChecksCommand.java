package dev.steppe.cli.allocation;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.view.StatusTables;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "checks", description = "Show the latest results of an allocation's checks.")
final class AllocationChecksCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private String id = "";

    @Override
    protected int run(CommandContext context) {
        return context.showList(
                context.client()
                        .get(ApiPath.to(
                                "client/allocation/{}/checks",
                                context.resolver().allocation(id))),
                StatusTables.checks());
    }
}
