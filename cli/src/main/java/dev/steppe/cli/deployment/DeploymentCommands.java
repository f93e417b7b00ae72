package dev.steppe.cli.deployment;

import picocli.CommandLine.Command;

/** The {@code steppe deployment} commands. */
@Command(
        name = "deployment",
        description = "Follow, promote, pause and fail deployments.",
        subcommands = {
            DeploymentStatusCommand.class,
            DeploymentPromoteCommand.class,
            DeploymentFailCommand.class,
            DeploymentPauseCommand.class,
            DeploymentResumeCommand.class,
            DeploymentUnblockCommand.class
        })
public final class DeploymentCommands {}
