package dev.steppe.cli.operator;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The {@code steppe server} commands. */
@Command(
        name = "server",
        description = "Look at the schedulers.",
        subcommands = {ServerCommands.ListMembers.class})
public final class ServerCommands {

    @Command(name = "members", description = "List the schedulers, and say which leads.")
    static final class ListMembers extends ApiCommand {
        @Option(names = "-detailed", description = "The same as -verbose.")
        private boolean detailed;

        @Override
        protected int run(CommandContext context) {
            JsonNode members = context.client().get(ApiPath.of("agent/members")).path("Members");
            return context.show(members, () -> {
                String leader =
                        context.client().get(ApiPath.of("status/leader")).asString("");
                TextTable table = new TextTable()
                        .keys("Name")
                        .add("Address", "Addr")
                        .keys("Port", "Status")
                        .add("Leader", it -> String.valueOf(leader.equals(text(it, "Addr") + ":" + text(it, "Port"))))
                        .add("Datacenter", "Tags/dc")
                        .add("Region", "Tags/region");
                if (detailed || context.printer().verbose()) {
                    table.add("Tags", it -> it.path("Tags").toString());
                }
                context.printer().table(table, JsonTableRows.of(members));
            });
        }
    }
}
