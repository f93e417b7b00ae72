package dev.steppe.cli.view;

import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Explains why allocations found no node. */
public final class PlacementFailurePrinter {
    private PlacementFailurePrinter() {}

    /** Takes an evaluation or a plan, and returns whether it had anything that could not be placed. */
    public static boolean explain(TerminalPrinter printer, JsonNode outcome) {
        List<JsonNode> groups = JsonTableRows.named(outcome.path("FailedTGAllocs"));
        for (JsonNode metrics : groups) {
            int missing = metrics.path("CoalescedFailures").asInt(0) + 1;
            printer.line(
                    TextColour.YELLOW,
                    "Group %s: failed to place %d allocation%s"
                            .formatted(
                                    Problems.quote(JsonTableRows.text(metrics, "Name")),
                                    missing,
                                    missing == 1 ? "" : "s"));
            if (metrics.path("NodesEvaluated").asInt(0) == 0) {
                printer.line("  * No node is ready and eligible in the job's datacenters and node pool");
            }
            metrics.path("QuotaExhausted")
                    .forEach(limit -> printer.line("  * The namespace's quota has no room: " + limit.asString("")));
            reasons(printer, metrics.path("ConstraintFiltered"), "ruled out by");
            reasons(printer, metrics.path("DimensionExhausted"), "out of");
        }
        return !groups.isEmpty();
    }

    private static void reasons(TerminalPrinter printer, JsonNode counts, String verb) {
        counts.forEachEntry((reason, nodes) -> printer.line(
                "  * %d node%s %s %s".formatted(nodes.asInt(), nodes.asInt() == 1 ? "" : "s", verb, reason)));
    }
}
