package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.model.Problems;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * Follows a drain until the migrated allocations have stopped, so that the machine can be switched off, and then until
 * their replacements run.
 */
record DrainMonitor(CommandContext context, JsonNode node) {
    static boolean isLive(JsonNode allocation) {
        return Set.of("pending", "running").contains(text(allocation, "ClientStatus"));
    }

    int follow() {
        BlockingQueryWatcher allocations =
                new BlockingQueryWatcher(context.client(), ApiPath.to("node/{}/allocations", node));
        String name = Problems.quote(text(node, "Name"));
        long lastCount = 0;
        boolean printedWaiting = false;
        Map<String, String> surgeStages = new HashMap<>();
        while (true) {
            JsonNode currentNode = new BlockingQueryWatcher(context.client(), ApiPath.to("node/{}", node)).next();
            boolean draining = currentNode.hasNonNull("DrainStrategy");
            if (!draining && text(currentNode.path("LastDrain"), "Status").equals("canceled")) {
                context.printer().step(TextColour.RED, "The drain of " + name + " was cancelled");
                return ExitCode.FAILED;
            }
            JsonNode all = allocations.next();
            List<JsonNode> live = all.valueStream().filter(DrainMonitor::isLive).toList();
            List<JsonNode> moved = moved(all, currentNode.path("LastDrain"));
            if (!draining && live.stream().noneMatch(DrainMonitor::isLeaving)) {
                return reportOutcome(name, currentNode.hasNonNull("LastDrain"), moved);
            }
            if (!printedWaiting && draining && hasQueuedReplacements(moved)) {
                context.printer()
                        .step(
                                TextColour.YELLOW,
                                "Work that left has no room elsewhere; the rest waits for it until the deadline");
                printedWaiting = true;
            }
            live.forEach(it -> reportSurge(it, surgeStages));
            if (live.size() != lastCount) {
                context.printer().step(TextColour.PLAIN, "Allocations left on " + name + ": " + live.size());
                lastCount = live.size();
            }
        }
    }

    /** @param stages the last that was printed, by allocation ID */
    private void reportSurge(JsonNode allocation, Map<String, String> stages) {
        String stage = text(allocation.path("DesiredTransition"), "Surge");
        if (!stage.isEmpty() && !stage.equals(stages.put(text(allocation, "ID"), stage))) {
            boolean starting = stage.equals("starting");
            context.printer()
                    .step(
                            starting ? TextColour.PLAIN : TextColour.YELLOW,
                            text(allocation, "Name") + " " + text(allocation, "DesiredDescription")
                                    + (starting ? "" : "; it runs on until one is healthy, or until the deadline"));
        }
    }

    private int reportOutcome(String name, boolean drained, List<JsonNode> moved) {
        int code = DetachOption.followReplacements(context, moved);
        if (code == ExitCode.OK) {
            context.printer().step(TextColour.GREEN, "Node " + name + (drained ? " is drained" : " is not draining"));
        } else {
            context.printer()
                    .step(TextColour.RED, "Node " + name + " is empty, but not all of its work runs elsewhere");
        }
        return code;
    }

    /** The allocations that were told to stop since the drain began, and that need a replacement on another node. */
    private static List<JsonNode> moved(JsonNode allocations, JsonNode drain) {
        Instant began = TimeFormatter.instant(drain.path("StartedAt")).orElse(Instant.MAX);
        return allocations
                .valueStream()
                .filter(DrainMonitor::isLeaving)
                .filter(it -> Set.of("service", "batch").contains(text(it, "JobType")))
                .filter(it -> TimeFormatter.instant(it.path("ModifyTime"))
                        .filter(time -> !time.isBefore(began))
                        .isPresent())
                .toList();
    }

    private boolean hasQueuedReplacements(List<JsonNode> moved) {
        return moved.stream()
                .filter(it -> !isLive(it) && text(it, "NextAllocation").isEmpty())
                .anyMatch(it -> context.client()
                        .find(ApiPath.of("job/{}/summary", text(it, "JobID")).with("namespace", text(it, "Namespace")))
                        .filter(summary -> summary.path("Summary")
                                        .path(text(it, "TaskGroup"))
                                        .path("Queued")
                                        .asInt(0)
                                > 0)
                        .isPresent());
    }

    private static boolean isLeaving(JsonNode allocation) {
        return !text(allocation, "DesiredStatus").equals("run")
                || allocation.at("/DesiredTransition/Migrate").asBoolean(false);
    }
}
