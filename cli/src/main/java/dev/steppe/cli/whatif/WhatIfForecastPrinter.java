package dev.steppe.cli.whatif;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TextTable;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Asks a what-if question and shows the answer. */
public final class WhatIfForecastPrinter {
    private static final int MAX_NODES_NAMED = 8;

    private WhatIfForecastPrinter() {}

    /** Returns the exit code. */
    public static int ask(CommandContext context, JsonNode request) {
        JsonNode forecast = context.client().put(ApiPath.of("steppe/what-if"), request);
        context.show(forecast, () -> show(context.printer(), forecast));
        return forecast.at("/Totals/NewlyNoRoom").asInt(0) > 0 ? ExitCode.NOT_PLACED : ExitCode.OK;
    }

    private static void show(TerminalPrinter printer, JsonNode forecast) {
        JsonTableRows.of(forecast.path("Nodes")).stream()
                .collect(Collectors.groupingBy(
                        it -> JsonTableRows.text(it, "Change"),
                        TreeMap::new,
                        Collectors.mapping(it -> JsonTableRows.text(it, "Name"), Collectors.toList())))
                .forEach((change, names) -> printer.line("Nodes " + change + ": " + abbreviate(names)));
        JsonNode totals = forecast.path("Totals");
        int newly = totals.path("NewlyNoRoom").asInt(0);
        printer.line(
                newly > 0 ? TextColour.RED : TextColour.GREEN,
                "%s would move, %s would be placed, %s would stop, %s would be preempted, and %s would have no room%s"
                        .formatted(
                                totals.path("Moved"),
                                totals.path("Placed"),
                                totals.path("Stopped"),
                                totals.path("Preempted"),
                                totals.path("NoRoom"),
                                totals.path("NoRoom").asInt(0) > newly ? " (" + newly + " of them newly)" : ""));
        warn(printer, forecast);
        section(
                printer,
                forecast,
                "Would move",
                "Moved",
                allocations().add("From", "FromNodeName").add("To", "ToNodeName"));
        section(printer, forecast, "Would be placed", "Placed", allocations().add("On", "ToNodeName"));
        section(
                printer,
                forecast,
                "Would stop",
                "Stopped",
                allocations().add("On", "FromNodeName").keys("Reason"));
        section(
                printer,
                forecast,
                "Would be preempted",
                "Preempted",
                allocations()
                        .add("From", "FromNodeName")
                        .add("To", "ToNodeName")
                        .keys("Reason"));
        section(
                printer,
                forecast,
                "Would have no room",
                "NoRoom",
                new TextTable()
                        .keys("Namespace")
                        .add("Job", "JobID")
                        .keys("Group", "Count")
                        .add("Waiting now", "CountBefore")
                        .add(
                                "Why",
                                it -> it.path("Reasons")
                                        .valueStream()
                                        .map(JsonNode::asString)
                                        .collect(Collectors.joining("; "))));
        section(
                printer,
                forecast,
                "Would still wait",
                "Waiting",
                new TextTable().keys("Namespace").add("Job", "JobID").add("Why", "Reason"));
        if (forecast.path("Hidden").asInt(0) > 0) {
            printer.line("\nNot shown, as the token may not read their jobs: " + forecast.path("Hidden"));
        }
        if (forecast.path("Truncated").asBoolean(false)) {
            printer.line("\nLong lists are cut short; the totals are whole.");
        }
    }

    /** Prints the warnings of a forecast or of a rebalance. */
    public static void warn(TerminalPrinter printer, JsonNode reply) {
        for (JsonNode warning : reply.path("Warnings")) {
            printer.line(
                    TextColour.YELLOW,
                    "Warning: %s.%s in namespace %s %s"
                            .formatted(
                                    JsonTableRows.text(warning, "JobID"),
                                    JsonTableRows.text(warning, "Group"),
                                    JsonTableRows.text(warning, "Namespace"),
                                    JsonTableRows.text(warning, "Text")));
        }
    }

    private static TextTable allocations() {
        return new TextTable().keys("Namespace").add("Allocation", "Name");
    }

    private static void section(
            TerminalPrinter printer, JsonNode forecast, String heading, String list, TextTable table) {
        printer.section(heading, table, JsonTableRows.of(forecast.path(list)));
    }

    private static String abbreviate(List<String> names) {
        return names.size() <= MAX_NODES_NAMED
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, MAX_NODES_NAMED)) + " and " + (names.size() - MAX_NODES_NAMED)
                        + " more";
    }
}
