package dev.steppe.cli.raft;

import picocli.CommandLine.Command;

/** The {@code steppe operator raft} commands. */
@Command(
        name = "raft",
        description = "List and remove servers, and move the leadership.",
        subcommands = {RaftListPeersCommand.class, RaftRemovePeerCommand.class, RaftTransferLeadershipCommand.class})
public final class RaftCommands {}
