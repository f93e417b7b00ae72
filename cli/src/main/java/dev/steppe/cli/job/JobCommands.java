package dev.steppe.cli.job;

import picocli.CommandLine.Command;

/** The group. */
@Command(
        name = "job",
        description = "Run, inspect, scale and stop jobs.",
        subcommands = {
            RunJob.class,
            PlanJob.class,
            ValidateJob.class,
            JobStatusCommand.class,
            ExplainJob.class,
            StopJob.class,
            ScaleJob.class,
            JobHistory.class,
            RevertJob.class,
            DispatchJob.class
        })
public final class JobCommands {}
