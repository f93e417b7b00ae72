package dev.steppe.cli.deployment;

import picocli.CommandLine.Command;

/** The group. */
@Command(
        name = "deployment",
        description = "Follow, promote and fail deployments.",
        subcommands = {DeploymentStatus.class, PromoteDeployment.class, FailDeployment.class})
public final class DeploymentCommands {}
