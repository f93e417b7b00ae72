package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.whatif.WhatIfForecastPrinter;
import dev.steppe.model.json.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(
        name = "rebalance",
        description = "Move services back to where their spreads and affinities want them, or onto fewer nodes.")
public final class RebalanceCommand extends ApiCommand {
    private static final ApiPath ROUTE = ApiPath.of("steppe/rebalance");

    @Option(names = "-dry-run", description = "Only show the moves.")
    private boolean dryRun;

    @Option(names = "-pack", description = "Empty as many nodes as possible instead, and name them.")
    private boolean pack;

    @Option(names = "-detach", description = "Exit at once, rather than follow the moves.")
    private boolean detach;

    @Option(names = "-monitor", description = "Only follow the latest rebalance, or show how it ended.")
    private boolean monitor;

    @Option(names = "-cancel", description = "End the rebalance that is running. What has moved stays.")
    private boolean cancel;

    @Override
    protected int run(CommandContext context) {
        if ((monitor || cancel) && (dryRun || pack || detach || monitor == cancel)) {
            throw new CommandFailedException("-monitor and -cancel each go with no other option of this command");
        }
        TerminalPrinter printer = context.printer();
        if (cancel) {
            JsonNode reply = context.client().delete(ROUTE);
            context.show(reply, () -> printer.line("The rebalance is cancelled: " + totals(reply)));
            return ExitCode.OK;
        }
        JsonNode reply = monitor
                ? context.client().get(ROUTE)
                : context.client()
                        .put(ROUTE, Json.object().put("DryRun", dryRun).put("Pack", pack));
        context.show(reply, () -> showPlan(printer, reply));
        return detach || text(reply, "ID").isEmpty() ? ExitCode.OK : follow(context, text(reply, "ID"));
    }

    private void showPlan(TerminalPrinter printer, JsonNode plan) {
        long moves =
                plan.path("Totals").valueStream().mapToLong(JsonNode::asLong).sum();
        printer.line(
                moves == 0
                        ? "Nothing to move"
                        : (dryRun ? "Allocations that would move: " : "Allocations to move: ") + moves);
        if (plan.path("Pack").asBoolean(false)) {
            printer.line((dryRun ? "Would empty: " : "Nodes to empty: ") + emptied(plan));
        }
        WhatIfForecastPrinter.warn(printer, plan);
        printer.section(
                "Moves",
                new TextTable()
                        .keys("Namespace")
                        .add("Allocation", "Name")
                        .add("From", "FromNodeName")
                        .add("To", "ToNodeName")
                        .keys("Reason"),
                JsonTableRows.of(plan.path("Moves")));
        printer.section(
                "Left alone",
                new TextTable()
                        .keys("Namespace")
                        .add("Job", "JobID")
                        .keys("Group")
                        .add("Why", "Text"),
                JsonTableRows.of(plan.path("LeftAlone")));
        if (plan.path("Hidden").asInt(0) > 0) {
            printer.line("\nNot shown, as the token may not read their jobs: " + plan.path("Hidden"));
        }
        if (plan.path("Truncated").asBoolean(false)) {
            printer.line("\nThe plan is not complete, so another run may find more moves.");
        }
    }

    private static int follow(CommandContext context, String id) {
        BlockingQueryWatcher watcher = new BlockingQueryWatcher(context.client(), ROUTE);
        Map<String, String> printed = new HashMap<>();
        while (true) {
            JsonNode rebalance = watcher.next();
            if (!text(rebalance, "ID").equals(id)) {
                throw new CommandFailedException("the rebalance has ended, and another has begun");
            }
            for (JsonNode move : rebalance.path("Moves")) {
                String status = text(move, "Status");
                if (!status.equals("waiting") && !status.equals(printed.put(text(move, "AllocID"), status))) {
                    String why = text(move, "Description");
                    context.printer()
                            .step(
                                    why.isEmpty() ? TextColour.PLAIN : TextColour.YELLOW,
                                    "%s to %s: %s"
                                            .formatted(
                                                    text(move, "Name"),
                                                    text(move, "ToNodeName"),
                                                    why.isEmpty() ? status : status + ": " + why));
                }
            }
            if (!text(rebalance, "Status").equals("running")) {
                return reportOutcome(context.printer(), rebalance);
            }
        }
    }

    private static int reportOutcome(TerminalPrinter printer, JsonNode rebalance) {
        boolean complete = text(rebalance, "Status").equals("complete");
        boolean allDone = complete
                && rebalance.at("/Totals/skipped").asInt(0)
                                + rebalance.at("/Totals/failed").asInt(0)
                        == 0;
        printer.step(
                allDone ? TextColour.GREEN : TextColour.RED,
                "The rebalance " + (complete ? "is complete: " : "was cancelled: ") + totals(rebalance));
        if (rebalance.path("Pack").asBoolean(false)) {
            printer.step(TextColour.PLAIN, "Emptied: " + emptied(rebalance));
        }
        return allDone ? ExitCode.OK : ExitCode.FAILED;
    }

    private static String totals(JsonNode rebalance) {
        return rebalance
                .path("Totals")
                .propertyStream()
                .filter(it -> it.getValue().asInt(0) > 0)
                .map(it -> it.getValue() + " " + it.getKey())
                .collect(Collectors.joining(", "));
    }

    private static String emptied(JsonNode rebalance) {
        String names = rebalance
                .path("EmptiedNodes")
                .valueStream()
                .map(it -> text(it, "Name"))
                .collect(Collectors.joining(", "));
        return names.isEmpty() ? "no node" : names;
    }
}
