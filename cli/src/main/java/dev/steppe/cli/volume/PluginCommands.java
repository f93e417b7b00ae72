package dev.steppe.cli.volume;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe plugin} commands. */
@Command(name = "plugin", description = "Show CSI plug-ins.", subcommands = PluginCommands.ShowPlugin.class)
public final class PluginCommands {

    @Command(name = "status", description = "List the CSI plug-ins, or show one with its health on each node.")
    static final class ShowPlugin extends ApiCommand {
        @Parameters(paramLabel = "PLUGIN", arity = "0..1", description = "A plug-in's whole ID.")
        private @Nullable String id;

        @Override
        protected int run(CommandContext context) {
            TextTable summary = new TextTable()
                    .keys("ID", "Provider", "Version")
                    .add(
                            "Controllers Healthy",
                            it -> it.path("ControllersHealthy") + "/" + it.path("ControllersExpected"))
                    .add("Nodes Healthy", it -> it.path("NodesHealthy") + "/" + it.path("NodesExpected"));
            if (id == null) {
                return context.showList(
                        context.client().get(ApiPath.of("plugins").with("type", "csi")), summary);
            }
            JsonNode plugin = context.client().get(ApiPath.of("plugin/csi/{}", id));
            TerminalPrinter printer = context.printer();
            TextTable instances = new TextTable()
                    .add("Node", it -> printer.id(it.path("NodeID")))
                    .add("Allocation", it -> printer.id(it.path("AllocID")))
                    .add("Health", "HealthDescription");
            return context.show(plugin, () -> {
                printer.fields(summary, plugin);
                for (String service : List.of("Controllers", "Nodes")) {
                    printer.section(
                            service,
                            instances,
                            plugin.path(service)
                                    .propertyStream()
                                    .<JsonNode>map(it -> ((ObjectNode) it.getValue()).put("NodeID", it.getKey()))
                                    .toList());
                }
            });
        }
    }
}
