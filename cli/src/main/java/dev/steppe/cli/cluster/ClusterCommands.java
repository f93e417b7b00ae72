package dev.steppe.cli.cluster;

import dev.steppe.cli.setup.ClusterInitCommand;
import dev.steppe.cli.setup.ClusterRefreshCommand;
import picocli.CommandLine.Command;

/** The {@code steppe cluster} commands. */
@Command(
        name = "cluster",
        description = "Look after the cluster itself.",
        subcommands = {ClusterInitCommand.class, ClusterRefreshCommand.class, ClusterUpgradeCommand.class})
public final class ClusterCommands {}
