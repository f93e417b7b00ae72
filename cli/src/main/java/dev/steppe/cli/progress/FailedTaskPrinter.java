package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.logs.TaskLogStream;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.cli.view.StatusTables;
import dev.steppe.model.Problems;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Shows what an operator would look up next: the last events and log lines of the tasks that went wrong. */
record FailedTaskPrinter(CommandContext context, boolean withLogs) {
    private static final int EVENTS = 6;
    private static final int LINES = 10;
    private static final int MAX_GROUPS = 3;

    /**
     * Prints only the oldest allocation with task states in each group, because a group's allocations mostly fail
     * alike.
     */
    void print(List<JsonNode> allocations) {
        Set<String> groups = new HashSet<>();
        allocations.stream()
                .filter(it -> !it.path("TaskStates").isEmpty())
                .sorted(Comparator.comparingLong(it -> it.path("CreateIndex").asLong(0)))
                .filter(it -> groups.add(text(it, "TaskGroup")))
                .limit(MAX_GROUPS)
                .forEach(this::printAllocation);
    }

    private void printAllocation(JsonNode allocation) {
        TerminalPrinter printer = context.printer();
        List<JsonNode> tasks = JsonTableRows.named(allocation.path("TaskStates"));
        List<JsonNode> suspects = tasks.stream()
                .filter(it -> it.path("Failed").asBoolean(false)
                        || it.path("Restarts").asInt(0) > 0)
                .toList();
        for (JsonNode task : suspects.isEmpty() ? tasks : suspects) {
            List<JsonNode> events = JsonTableRows.of(task.path("Events"));
            printer.section(
                    "Last events of task %s in %s on %s"
                            .formatted(
                                    Problems.quote(text(task, "Name")),
                                    printer.id(allocation.path("ID")),
                                    text(allocation, "NodeName")),
                    StatusTables.taskEvents(printer),
                    events.subList(Math.max(0, events.size() - EVENTS), events.size()));
            if (withLogs && !TimeFormatter.exact(task.path("StartedAt")).isEmpty()) {
                TaskLogStream.STREAMS.forEach(
                        it -> lastLines(new TaskLogStream(context.client(), allocation, text(task, "Name"), it)));
            }
        }
    }

    private void lastLines(TaskLogStream log) {
        try {
            String lines = new String(log.file().lastLines(LINES), StandardCharsets.UTF_8);
            if (!lines.isBlank()) {
                context.printer().heading("Last lines of its " + log.stream());
                lines.lines().forEach(line -> context.printer().line("  " + line));
            }
        } catch (CommandFailedException failure) {
            context.printer().line("Its " + log.stream() + " cannot be read: " + failure.getMessage());
        }
    }
}
