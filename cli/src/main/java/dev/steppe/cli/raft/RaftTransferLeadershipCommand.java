package dev.steppe.cli.raft;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

@Command(
        name = "transfer-leadership",
        description = "Make another server the leader: the one named, or any healthy one.")
final class RaftTransferLeadershipCommand extends ApiCommand {
    @Mixin
    private RaftPeerOptions peer = new RaftPeerOptions();

    @Override
    protected int run(CommandContext context) {
        JsonNode reply = context.client().put(peer.select("steppe/raft/transfer-leadership"), Json.object());
        return context.show(
                reply, () -> context.printer().line("The leader is now " + JsonTableRows.text(reply, "Leader")));
    }
}
