package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.model.json.Json;
import java.util.Comparator;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "scaling-events", description = "List the changes to a job's counts, newest first.")
final class JobScalingEventsCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Override
    protected int run(CommandContext context) {
        JsonNode status = context.client()
                .get(ApiPath.to("job/{}/scale", context.resolver().job(id)));
        List<JsonNode> events = JsonTableRows.named(status.path("TaskGroups")).stream()
                .flatMap(group -> group.path("Events")
                        .valueStream()
                        .<JsonNode>map(event ->
                                Json.object().setAll((ObjectNode) event).put("TaskGroup", text(group, "Name"))))
                .sorted(Comparator.comparingLong(it -> -it.path("Time").asLong(0)))
                .toList();
        TextTable table = new TextTable()
                .add("Task Group", "TaskGroup")
                .keys("Count")
                .add("PrevCount", "PreviousCount")
                .add("Date", it -> TimeFormatter.exact(it.path("Time")));
        if (context.printer().verbose()) {
            table.keys("Error", "Message").add("Eval ID", "EvalID");
        }
        return context.showList(Json.MAPPER.createArrayNode().addAll(events), table);
    }
}
