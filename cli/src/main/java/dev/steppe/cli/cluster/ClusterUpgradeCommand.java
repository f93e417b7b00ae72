package dev.steppe.cli.cluster;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(
        name = "upgrade",
        description =
                "Show each member's release, and enable the new features once all are ready. That cannot be undone.")
final class ClusterUpgradeCommand extends ApiCommand {
    private static final ApiPath ROUTE = ApiPath.of("steppe/cluster/upgrade");
    private static final TextTable MEMBERS = new TextTable()
            .keys("Role", "Name", "Release")
            .add("Feature Version", "FeatureVersion")
            .add("Status", member -> member.path("Up").asBoolean() ? "up" : "down")
            .add("Ready", member -> member.path("Ready").asBoolean() ? "yes" : "no");

    @Option(names = "-dry-run", description = "Only show the members.")
    private boolean dryRun;

    @Option(
            names = "-force",
            description = "Do not wait for older agents and gateways, or for schedulers that are down.")
    private boolean force;

    @Override
    protected int run(CommandContext context) {
        JsonNode status = context.client()
                .find(ROUTE)
                .orElseThrow(() -> new CommandFailedException(
                        "the leading scheduler runs the first release; upgrade every scheduler, then run this again"));
        int version = status.path("FeatureVersion").asInt();
        int latest = status.path("LatestFeatureVersion").asInt();
        if (!context.json()) {
            context.printer().table(MEMBERS, JsonTableRows.of(status.path("Members")));
            context.printer().line("");
        }
        if (version >= latest) {
            return say(context, status, "The cluster is at feature version %d, the newest.".formatted(version));
        }
        if (dryRun) {
            String outlook = status.path("Ready").asBoolean() ? "is ready for" : "has members that do not know";
            return say(
                    context,
                    status,
                    "The cluster is at feature version %d, and %s version %d.".formatted(version, outlook, latest));
        }
        JsonNode raised = context.client().put(ROUTE.with("force", force ? true : null), Json.object());
        return say(context, raised, "Raised the feature version from %d to %d.".formatted(version, latest));
    }

    private static int say(CommandContext context, JsonNode status, String sentence) {
        return context.show(status, () -> context.printer().line(sentence));
    }
}
