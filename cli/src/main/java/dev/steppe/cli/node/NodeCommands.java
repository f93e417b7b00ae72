package dev.steppe.cli.node;

import picocli.CommandLine.Command;

/** The group. */
@Command(
        name = "node",
        description = "Inspect and drain nodes.",
        subcommands = {NodeStatusCommand.class, DrainNode.class, SetEligibility.class})
public final class NodeCommands {}
