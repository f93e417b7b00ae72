package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.Rows.text;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.client.Watch;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Colour;
import dev.steppe.model.Problems;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Follows a drain until what it moved off the node has really stopped, so that the machine can be switched off. */
record DrainProgress(Session session, JsonNode node) {
    static boolean isLive(JsonNode allocation) {
        return Set.of("pending", "running").contains(text(allocation, "ClientStatus"));
    }

    int follow() {
        Watch allocations = new Watch(session.client(), Route.to("node/{}/allocations", node));
        String name = Problems.quote(text(node, "Name"));
        long lastCount = 0;
        while (true) {
            JsonNode now = new Watch(session.client(), Route.to("node/{}", node)).next();
            boolean draining = now.hasNonNull("DrainStrategy");
            if (!draining && text(now.path("LastDrain"), "Status").equals("canceled")) {
                session.say().step(Colour.RED, "The drain of " + name + " was cancelled");
                return ExitCode.FAILED;
            }
            List<JsonNode> live = allocations
                    .next()
                    .valueStream()
                    .filter(DrainProgress::isLive)
                    .toList();
            if (!draining && live.stream().noneMatch(DrainProgress::isLeaving)) {
                session.say()
                        .step(
                                Colour.GREEN,
                                now.hasNonNull("LastDrain")
                                        ? "Node " + name + " is drained"
                                        : "Node " + name + " is not draining");
                return ExitCode.OK;
            }
            if (live.size() != lastCount) {
                session.say().step(Colour.PLAIN, "Allocations left on " + name + ": " + live.size());
                lastCount = live.size();
            }
        }
    }

    private static boolean isLeaving(JsonNode allocation) {
        return !text(allocation, "DesiredStatus").equals("run")
                || allocation.at("/DesiredTransition/Migrate").asBoolean(false);
    }
}
