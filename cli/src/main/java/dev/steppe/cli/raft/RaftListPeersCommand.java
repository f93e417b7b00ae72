package dev.steppe.cli.raft;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "list-peers", description = "List the servers, those that are down included.")
final class RaftListPeersCommand extends ApiCommand {
    private static final TextTable PEERS = new TextTable()
            .keys("Node", "ID", "Address")
            .add("State", peer -> peer.path("Leader").asBoolean() ? "leader" : "follower")
            .keys("Voter");

    @Option(names = "-stale", description = "Let any server answer, as it can when there is no leader.")
    private boolean stale;

    @Override
    protected int run(CommandContext context) {
        JsonNode reply =
                context.client().get(ApiPath.of("operator/raft/configuration").with("stale", stale ? true : null));
        return context.show(reply, () -> context.printer().table(PEERS, JsonTableRows.of(reply.path("Servers"))));
    }
}
