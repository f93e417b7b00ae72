package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "queue", description = "List the dispatches that wait for their turn, or cancel them.")
final class JobQueueCommand extends ApiCommand {
    @Parameters(
            index = "0",
            paramLabel = "JOB",
            description = "A parameterized or periodic job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-offset", paramLabel = "<count>", description = "Skip so many. At most 1,000 are listed.")
    private @Nullable Integer offset;

    @Option(names = "-cancel", description = "Stop all that wait. To cancel one, use job stop.")
    private boolean cancel;

    @Option(names = "-yes", description = "Ask no questions.")
    private boolean yes;

    @Override
    protected int run(CommandContext context) throws IOException {
        if (cancel && offset != null) {
            throw new CommandFailedException("-cancel stops the whole queue, so it takes no -offset");
        }
        // A purged parent may still have a queue, and would resolve to its children.
        ApiPath exact = ApiPath.of("steppe/job/{}/queue", id);
        ApiPath route = context.client().find(exact).isPresent()
                ? exact
                : ApiPath.to("steppe/job/{}/queue", context.resolver().job(id));
        JsonNode queue = context.client().get(route.with("offset", offset));
        if (cancel) {
            if (!yes) {
                context.confirm("Cancel the %s jobs that wait?".formatted(queue.path("Waiting")));
            }
            JsonNode reply = context.client().delete(route);
            return context.showDone(reply, "Cancelled " + reply.path("Cancelled") + " waiting jobs");
        }
        return context.show(queue, () -> {
            context.printer()
                    .fields(
                            new TextTable()
                                    .add("Max Concurrent", "MaxConcurrent")
                                    .keys("Running", "Waiting"),
                            queue);
            context.printer()
                    .section(
                            "Queue",
                            new TextTable()
                                    .keys("Position", "ID")
                                    .add("Submit Date", it -> TimeFormatter.exact(it.path("SubmitTime"))),
                            JsonTableRows.of(queue.path("Jobs")));
        });
    }
}
