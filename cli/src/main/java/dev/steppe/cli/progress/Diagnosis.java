package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.Rows.text;

import dev.steppe.cli.command.Session;
import dev.steppe.cli.logs.TaskLog;
import dev.steppe.cli.terminal.Failure;
import dev.steppe.cli.terminal.Printer;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Times;
import dev.steppe.cli.view.Views;
import dev.steppe.model.Problems;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Shows what an operator would look up next: the last events and log lines of the tasks that went wrong. */
record Diagnosis(Session session, boolean withLogs) {
    private static final int EVENTS = 6;
    private static final int LINES = 10;
    private static final int MOST_GROUPS = 3;

    /** The allocations of one group mostly fail alike, so the first of each that got anywhere stands for all. */
    void of(List<JsonNode> allocations) {
        Set<String> groups = new HashSet<>();
        allocations.stream()
                .filter(it -> !it.path("TaskStates").isEmpty())
                .sorted(Comparator.comparingLong(it -> it.path("CreateIndex").asLong(0)))
                .filter(it -> groups.add(text(it, "TaskGroup")))
                .limit(MOST_GROUPS)
                .forEach(this::ofAllocation);
    }

    private void ofAllocation(JsonNode allocation) {
        Printer say = session.say();
        List<JsonNode> tasks = Rows.named(allocation.path("TaskStates"));
        List<JsonNode> suspects = tasks.stream()
                .filter(it -> it.path("Failed").asBoolean(false)
                        || it.path("Restarts").asInt(0) > 0)
                .toList();
        for (JsonNode task : suspects.isEmpty() ? tasks : suspects) {
            List<JsonNode> events = Rows.of(task.path("Events"));
            say.section(
                    "Last events of task %s in %s on %s"
                            .formatted(
                                    Problems.quote(text(task, "Name")),
                                    say.id(allocation.path("ID")),
                                    text(allocation, "NodeName")),
                    Views.taskEvents(say),
                    events.subList(Math.max(0, events.size() - EVENTS), events.size()));
            if (withLogs && !Times.exact(task.path("StartedAt")).isEmpty()) {
                TaskLog.STREAMS.forEach(
                        it -> lastLines(new TaskLog(session.client(), allocation, text(task, "Name"), it)));
            }
        }
    }

    private void lastLines(TaskLog log) {
        try {
            String lines = new String(log.lastLines(LINES), StandardCharsets.UTF_8);
            if (!lines.isBlank()) {
                session.say().heading("Last lines of its " + log.stream());
                lines.lines().forEach(line -> session.say().line("  " + line));
            }
        } catch (Failure failure) {
            session.say().line("Its " + log.stream() + " cannot be read: " + failure.getMessage());
        }
    }
}
