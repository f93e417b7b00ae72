package dev.steppe.cli.allocation;

import picocli.CommandLine.Command;

/** The group. */
@Command(
        name = "alloc",
        description = "Look into allocations, restart and stop them.",
        subcommands = {AllocationStatus.class, ShowLogs.class, Exec.class, RestartAllocation.class, StopAllocation.class
        })
public final class AllocationCommands {}
