package dev.steppe.cli.cluster;

import picocli.CommandLine.Command;

/** The {@code steppe cluster} commands. */
@Command(
        name = "cluster",
        description = "Look after the cluster itself.",
        subcommands = {ClusterUpgradeCommand.class})
public final class ClusterCommands {}
