package dev.steppe.cli.volume;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.jobspec.VolumeFile;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe volume} commands. Those that remove something take no prefix for an ID. */
@Command(
        name = "volume",
        description = "Create, show and remove volumes.",
        subcommands = {
            VolumeCommands.CreateVolume.class,
            VolumeCommands.RegisterVolume.class,
            VolumeCommands.ShowVolume.class,
            VolumeCommands.DetachVolume.class,
            VolumeCommands.DeregisterVolume.class,
            VolumeCommands.DeleteVolume.class,
            VolumeSnapshotCommands.class
        })
public final class VolumeCommands {

    @Command(name = "create", description = "Create a CSI volume or a host volume, or declare a share.")
    static final class CreateVolume extends ApiCommand {
        @Parameters(paramLabel = "FILE", description = "The volume, in HCL or JSON; - is standard input.")
        private String file = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            return put(context, file, "volume/csi/{}/create", "Created");
        }
    }

    @Command(name = "register", description = "Add a CSI volume that exists, or change one.")
    static final class RegisterVolume extends ApiCommand {
        @Parameters(paramLabel = "FILE", description = "The volume, in HCL or JSON; - is standard input.")
        private String file = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            return put(context, file, "volume/csi/{}", "Registered");
        }
    }

    @Command(name = "status", description = "List the volumes, or show one with its claims.")
    static final class ShowVolume extends ApiCommand {
        @Parameters(
                paramLabel = "VOLUME",
                arity = "0..1",
                description = "A volume's ID or name, or the start of its ID.")
        private @Nullable String given;

        @Option(names = "-type", description = "Only csi, host or mount volumes.")
        private @Nullable String type;

        @Override
        protected int run(CommandContext context) {
            JsonNode all = context.client().get(ApiPath.of("volumes").with("type", type));
            TextTable list = new TextTable()
                    .keys("ID", "Name", "Namespace", "Type")
                    .add("Plugin", "PluginID")
                    .add("Node", it -> context.printer().id(it.path("NodeID")))
                    .keys("Schedulable")
                    .add("Access Mode", "AccessMode");
            String wanted = given;
            if (wanted == null) {
                return context.showList(all, list);
            }
            List<JsonNode> exact = all.valueStream()
                    .filter(it -> text(it, "ID").equals(wanted))
                    .toList();
            List<JsonNode> found = exact.isEmpty()
                    ? all.valueStream()
                            .filter(it -> text(it, "ID").startsWith(wanted)
                                    || text(it, "Name").equals(wanted))
                            .toList()
                    : exact;
            if (found.size() > 1) {
                return context.showList(Json.MAPPER.valueToTree(found), list);
            }
            JsonNode volume = context.client()
                    .get(
                            found.isEmpty()
                                    ? ApiPath.of("volume/csi/{}", wanted)
                                    : ApiPath.to("volume/csi/{}", found.getFirst()));
            return context.show(volume, () -> print(context.printer(), volume));
        }

        private static void print(TerminalPrinter printer, JsonNode volume) {
            TextTable fields = new TextTable()
                    .keys("ID", "Name", "Namespace", "Type", "Schedulable")
                    .add(
                            "Capabilities",
                            it -> it.path("RequestedCapabilities")
                                    .valueStream()
                                    .map(each -> text(each, "AccessMode") + " " + text(each, "AttachmentMode"))
                                    .collect(Collectors.joining(", ")));
            switch (text(volume, "Type")) {
                case "host" -> fields.add("Node", "NodeID").add("Path", "HostPath");
                case "mount" -> fields.keys("Source").add("File System", "MountOptions/FSType");
                default ->
                    fields.add("Plugin", "PluginID")
                            .add("External ID", "ExternalID")
                            .add("Bytes", "Capacity")
                            .add("Controllers Healthy", "ControllersHealthy")
                            .add("Nodes Healthy", "NodesHealthy");
            }
            printer.fields(fields, volume);
            TextTable claims = new TextTable()
                    .add("Allocation", it -> printer.id(it.path("AllocationID")))
                    .add("Node", it -> printer.id(it.path("NodeID")))
                    .add("Access Mode", "AccessMode")
                    .keys("Writes", "Phase", "Problem");
            printer.section("Claims", claims, JsonTableRows.of(volume.path("Claims")));
        }
    }

    @Command(
            name = "detach",
            description = "Release a node's claims on a volume. Be sure that nothing there still writes to it.")
    static final class DetachVolume extends ApiCommand {
        @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume's whole ID.")
        private String id = "";

        @Parameters(
                index = "1",
                paramLabel = "NODE",
                description = "A node's name or ID; its whole ID if it is purged.")
        private String node = "";

        @Option(names = "-force", description = "Do not wait for the CSI controller: the volume is detached already.")
        private boolean force;

        @Override
        protected int run(CommandContext context) {
            String nodeId = node.matches("[0-9a-f-]{36}")
                    ? node
                    : text(context.resolver().node(node), "ID");
            return context.showDone(
                    context.client()
                            .delete(ApiPath.of("volume/csi/{}/detach", id)
                                    .with("node", nodeId)
                                    .with("force", force)),
                    "Released volume " + id + " on node " + context.printer().id(nodeId));
        }
    }

    @Command(name = "deregister", description = "Forget a volume, and keep its data.")
    static final class DeregisterVolume extends ApiCommand {
        @Parameters(paramLabel = "VOLUME", description = "The volume's whole ID.")
        private String id = "";

        @Option(names = "-force", description = "Drop the claims of allocations that have ended, and detach nothing.")
        private boolean force;

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.of("volume/csi/{}", id).with("force", force)),
                    "Deregistered volume " + id);
        }
    }

    @Command(name = "delete", description = "Delete a volume with its data. A share is only forgotten.")
    static final class DeleteVolume extends ApiCommand {
        @Parameters(paramLabel = "VOLUME", description = "The volume's whole ID.")
        private String id = "";

        @Mixin
        private CsiSecretOptions secrets = new CsiSecretOptions();

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(secrets.addTo(ApiPath.of("volume/csi/{}/delete", id))),
                    "Deleted volume " + id);
        }
    }

    private static int put(CommandContext context, String file, String route, String verb) throws IOException {
        ObjectNode volume = VolumeFile.parse(file, context.terminal().readText(file));
        String name = text(volume, text(volume, "ID").isEmpty() ? "Name" : "ID");
        if (name.isEmpty()) {
            throw new CommandFailedException(file + ": a volume needs an id, or a name if it is a host volume");
        }
        ObjectNode request = Json.object();
        request.putArray("Volumes").add(volume);
        JsonNode reply = context.client().put(ApiPath.of(route, name), request);
        JsonNode stored = reply.path("Volumes").path(0);
        context.warn(text(reply, "Warnings"));
        String where = text(stored, "NodeID").isEmpty()
                ? ""
                : " on node " + context.printer().id(stored.path("NodeID"));
        return context.showDone(stored, verb + " volume " + text(stored, "ID") + where);
    }
}
