package dev.steppe.cli.allocation;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "signal", description = "Send a signal to an allocation's tasks.")
final class AllocationSignalCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private String id = "";

    @Parameters(paramLabel = "TASK", description = "The same as -task.", index = "1", arity = "0..1")
    private String taskArgument = "";

    @Option(names = "-task", paramLabel = "<name>", description = "Signal only this task. Default: all that run.")
    private @Nullable String task;

    @Option(names = "-s", paramLabel = "<signal>", description = "Default: SIGKILL.")
    private String signal = "SIGKILL";

    @Override
    protected int run(CommandContext context) {
        JsonNode allocation = context.resolver().allocation(id);
        JsonNode request = Json.object()
                .put("Task", requireNonNullElse(task, taskArgument))
                .put("Signal", signal);
        return context.showDone(
                context.client().put(ApiPath.to("client/allocation/{}/signal", allocation), request),
                "Sent " + signal + " to " + context.printer().id(allocation.path("ID")));
    }
}
