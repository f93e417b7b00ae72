package dev.steppe.cli.node;

import picocli.CommandLine.Command;

/** The {@code steppe node} commands. */
@Command(
        name = "node",
        description = "Inspect and drain nodes.",
        subcommands = {
            NodeStatusCommand.class,
            NodeDrainCommand.class,
            NodeEligibilityCommand.class,
            NodePoolCommands.class,
            NodeMetaCommands.class
        })
public final class NodeCommands {}
