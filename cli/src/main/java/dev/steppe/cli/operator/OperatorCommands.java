package dev.steppe.cli.operator;

import dev.steppe.cli.raft.RaftCommands;
import dev.steppe.cli.snapshot.SnapshotCommands;
import picocli.CommandLine.Command;

/** The {@code steppe operator} commands. */
@Command(
        name = "operator",
        description = "Configure the scheduler, manage servers, and back up the state.",
        subcommands = {SchedulerConfigCommands.class, RaftCommands.class, SnapshotCommands.class, KeyringCommands.class
        })
public final class OperatorCommands {}
