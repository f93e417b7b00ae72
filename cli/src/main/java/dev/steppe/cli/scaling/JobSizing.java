package dev.steppe.cli.scaling;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.Durations;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The sizes that a scheduler proposes for a job's tasks. */
public record JobSizing(JsonNode report) {
    /** An empty {@code minHistory} leaves it to the scheduler. */
    public static JobSizing read(CommandContext context, JsonNode job, String minHistory) {

        return new JobSizing(
                context.client().get(ApiPath.to("steppe/job/{}/recommend", job).with("min_history", minHistory)));
    }

    public long jobModifyIndex() {
        return report.path("JobModifyIndex").asLong();
    }

    /** The proposals that differ from the job, as a request takes them. */
    public ArrayNode changes() {
        ArrayNode sizes = Json.MAPPER.createArrayNode();
        report.path("Proposals")
                .valueStream()
                .filter(JobSizing::isChange)
                .forEach(it ->
                        sizes.add(Json.object().setAll((ObjectNode) it).retain("Group", "Task", "Resource", "Value")));
        return sizes;
    }

    public void print(TerminalPrinter printer) {
        printer.table(
                new TextTable()
                        .keys("Group", "Task", "Resource", "Current")
                        .add("Proposed", it -> isChange(it) ? text(it, "Value") : "-")
                        .add("p50", it -> figure(it, "p50"))
                        .add("p95", it -> figure(it, "p95"))
                        .add("Peak", it -> figure(it, "max"))
                        .add(
                                "History",
                                it -> Durations.format(
                                        Duration.ofNanos(it.path("History").asLong())))
                        .keys("Reason"),
                JsonTableRows.of(report.path("Proposals")));
        report.path("Notes").forEach(note -> printer.line(note.asString() + "."));
        JsonNode freed = report.path("Freed");
        long cpu = freed.path("CPU").asLong();
        long memory = freed.path("MemoryMB").asLong();
        if (cpu != 0 || memory != 0) {
            printer.line("");
            printer.line("The job would reserve %s and %s.".formatted(change(cpu, "MHz"), change(memory, "MB")));
            printer.line(nodes(freed));
        }
    }

    private static String nodes(JsonNode freed) {
        int nodes = freed.path("Nodes").asInt();
        String count = Math.abs(nodes) + (Math.abs(nodes) == 1 ? " node" : " nodes");
        String names =
                freed.path("NodeNames").valueStream().map(JsonNode::asString).collect(Collectors.joining(", "));
        if (nodes <= 0) {
            return nodes == 0
                    ? "Its pool would need as many nodes as now."
                    : "Its pool would need about " + count + " more.";
        }
        return "Once its pool is packed, that would free about " + count + (names.isEmpty() ? "." : ": " + names + ".");
    }

    private static String change(long freed, String unit) {
        return Math.abs(freed) + " " + unit + (freed < 0 ? " more" : " less");
    }

    private static String figure(JsonNode proposal, String name) {
        JsonNode figure = proposal.path("Stats").path(name);
        return figure.isNumber() ? String.valueOf(Math.round(figure.asDouble())) : "-";
    }

    private static boolean isChange(JsonNode proposal) {
        return !proposal.path("Value").equals(proposal.path("Current"));
    }
}
