package dev.steppe.cli.volume;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe volume snapshot} commands. */
@Command(
        name = "snapshot",
        description = "Take, list and delete snapshots of CSI volumes.",
        subcommands = {
            VolumeSnapshotCommands.CreateSnapshot.class,
            VolumeSnapshotCommands.ListSnapshots.class,
            VolumeSnapshotCommands.DeleteSnapshot.class
        })
final class VolumeSnapshotCommands {

    @Command(name = "create", description = "Take a snapshot of a volume.")
    static final class CreateSnapshot extends ApiCommand {
        @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume's whole ID.")
        private String volume = "";

        @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "A name for the snapshot.")
        private String name = "";

        @Option(names = "-parameter", paramLabel = "KEY=VALUE", description = "A parameter for the plug-in.")
        private Map<String, String> parameters = new TreeMap<>();

        @Mixin
        private CsiSecretOptions secrets = new CsiSecretOptions();

        @Override
        protected int run(CommandContext context) {
            ObjectNode request = Json.object();
            ObjectNode snapshot = request.putArray("Snapshots")
                    .addObject()
                    .put("SourceVolumeID", volume)
                    .put("Name", name);
            parameters.forEach(snapshot.putObject("Parameters")::put);
            secrets.values.forEach(snapshot.putObject("Secrets")::put);
            return context.showList(
                    context.client()
                            .put(ApiPath.of("volumes/snapshot"), request)
                            .path("Snapshots"),
                    table());
        }
    }

    @Command(name = "list", description = "List a plug-in's snapshots.")
    static final class ListSnapshots extends ApiCommand {
        @Option(names = "-plugin", required = true, description = "The plug-in's ID.")
        private String plugin = "";

        @Option(names = "-per-page", description = "How many to show.")
        private @Nullable Integer perPage;

        @Option(names = "-page-token", description = "Where to go on from.")
        private @Nullable String pageToken;

        @Mixin
        private CsiSecretOptions secrets = new CsiSecretOptions();

        @Override
        protected int run(CommandContext context) {
            JsonNode page = context.client()
                    .get(secrets.addTo(ApiPath.of("volumes/snapshot")
                            .with("plugin_id", plugin)
                            .with("per_page", perPage)
                            .with("next_token", pageToken)));
            context.warn(
                    text(page, "NextToken").isEmpty()
                            ? ""
                            : "There are more; add -page-token " + text(page, "NextToken"));
            return context.showList(page.path("Snapshots"), table());
        }
    }

    @Command(name = "delete", description = "Delete a snapshot.")
    static final class DeleteSnapshot extends ApiCommand {
        @Parameters(index = "0", paramLabel = "PLUGIN", description = "The plug-in's ID.")
        private String plugin = "";

        @Parameters(index = "1", paramLabel = "SNAPSHOT", description = "The snapshot's whole ID.")
        private String id = "";

        @Mixin
        private CsiSecretOptions secrets = new CsiSecretOptions();

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client()
                            .delete(secrets.addTo(ApiPath.of("volumes/snapshot")
                                    .with("plugin_id", plugin)
                                    .with("snapshot_id", id))),
                    "Deleted snapshot " + id);
        }
    }

    private static TextTable table() {
        return new TextTable()
                .keys("ID")
                .add("Volume", "ExternalSourceVolumeID")
                .add("Bytes", "SizeBytes")
                .add(
                        "Created",
                        it -> Instant.ofEpochSecond(it.path("CreateTime").asLong())
                                .toString())
                .add("Ready", "IsReady");
    }
}
