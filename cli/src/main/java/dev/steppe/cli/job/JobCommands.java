package dev.steppe.cli.job;

import picocli.CommandLine.Command;

/** The {@code steppe job} commands. */
@Command(
        name = "job",
        description = "Run, inspect, scale and stop jobs.",
        subcommands = {
            JobRunCommand.class,
            JobPlanCommand.class,
            JobValidateCommand.class,
            JobStatusCommand.class,
            JobExplainCommand.class,
            JobActionCommand.class,
            JobStopCommand.class,
            JobScaleCommand.class,
            JobRecommendCommand.class,
            JobHistoryCommand.class,
            JobRevertCommand.class,
            JobDispatchCommand.class,
            JobQueueCommand.class,
            JobRestartCommand.class,
            JobInitCommand.class,
            JobInspectCommand.class,
            JobAllocationsCommand.class,
            JobDeploymentsCommand.class,
            JobScalingEventsCommand.class,
            JobEvaluateCommand.class,
            JobPeriodicCommands.class
        })
public final class JobCommands {}
