package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe node meta} commands. */
@Command(
        name = "meta",
        description = "Read and change a node's metadata while it runs.",
        subcommands = {NodeMetaCommands.ReadNodeMeta.class, NodeMetaCommands.ApplyNodeMeta.class})
public final class NodeMetaCommands {

    @Command(name = "read", description = "Show a node's metadata.")
    static final class ReadNodeMeta extends ApiCommand {
        @Option(
                names = "-node-id",
                paramLabel = "<node>",
                description = "A node's name or ID. It may be left out in a cluster of one node.")
        private @Nullable String node;

        @Override
        protected int run(CommandContext context) {
            JsonNode metadata = context.client().get(route(context, node));
            return context.show(metadata, () -> {
                context.printer().entries("All Meta", metadata.path("Meta"));
                context.printer().entries("Dynamic Meta", metadata.path("Dynamic"));
                context.printer().entries("Static Meta", metadata.path("Static"));
            });
        }
    }

    @Command(name = "apply", description = "Set and remove keys.")
    static final class ApplyNodeMeta extends ApiCommand {
        @Option(
                names = "-node-id",
                paramLabel = "<node>",
                description = "A node's name or ID. It may be left out in a cluster of one node.")
        private @Nullable String node;

        @Parameters(arity = "0..*", paramLabel = "KEY=VALUE", description = "The keys to set.")
        private Map<String, String> values = new LinkedHashMap<>();

        @Option(names = "-unset", split = ",", paramLabel = "<key>", description = "Remove these keys.")
        private List<String> unset = new ArrayList<>();

        @Override
        protected int run(CommandContext context) {
            if (values.isEmpty() && unset.isEmpty()) {
                throw new CommandFailedException("give KEY=VALUE or -unset KEY");
            }
            ObjectNode request = Json.object();
            ObjectNode meta = request.putObject("Meta");
            unset.forEach(meta::putNull);
            values.forEach(meta::put);
            return context.showDone(context.client().put(route(context, node), request), "Applied the node's metadata");
        }
    }

    /** Nomad's command means the node that it talks to. A gateway is no node, so only a lone node can be meant. */
    private static ApiPath route(CommandContext context, @Nullable String given) {
        JsonNode nodes = given == null
                ? context.client().get(ApiPath.of("nodes").with("per_page", 2))
                : Json.MAPPER.createArrayNode().add(context.resolver().node(given));
        if (nodes.size() != 1) {
            throw new CommandFailedException("name a node with -node-id");
        }
        return ApiPath.of("client/metadata").with("node_id", text(nodes.path(0), "ID"));
    }
}
