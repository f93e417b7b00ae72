package dev.steppe.cli.allocation;

import picocli.CommandLine.Command;

/** The {@code steppe alloc} commands. */
@Command(
        name = "alloc",
        description = "Look into allocations, restart and stop them.",
        subcommands = {
            AllocationStatusCommand.class,
            AllocationLogsCommand.class,
            AllocationExecCommand.class,
            AllocationRestartCommand.class,
            AllocationStopCommand.class,
            AllocationFilesCommand.class,
            AllocationSignalCommand.class,
            AllocationChecksCommand.class
        })
public final class AllocationCommands {}
