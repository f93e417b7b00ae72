package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.view.StatusTables;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "allocs", description = "List a job's allocations.")
final class JobAllocationsCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-all", description = "Include those of an earlier job with this ID.")
    private boolean all;

    @Override
    protected int run(CommandContext context) {
        JsonNode allocations = context.client()
                .get(ApiPath.to("job/{}/allocations", context.resolver().job(id))
                        .with("all", all));
        return context.show(
                allocations,
                () -> context.printer()
                        .table(StatusTables.allocations(context.printer()), JsonTableRows.newestFirst(allocations)));
    }
}
