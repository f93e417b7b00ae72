package dev.steppe.cli.raft;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

@Command(name = "remove-peer", description = "Take a server out of the cluster, whether it runs or not.")
final class RaftRemovePeerCommand extends ApiCommand {
    @Mixin
    private RaftPeerOptions peer = new RaftPeerOptions();

    @Override
    protected int run(CommandContext context) {
        String name =
                peer.named().orElseThrow(() -> new CommandFailedException("give either -peer-address or -peer-id"));
        JsonNode reply = context.client().delete(peer.select("operator/raft/peer"));
        return context.show(reply, () -> context.printer().line("Removed the server " + Problems.quote(name)));
    }
}
