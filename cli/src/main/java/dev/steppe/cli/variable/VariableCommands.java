package dev.steppe.cli.variable;

import picocli.CommandLine.Command;

/** The group. */
@Command(
        name = "var",
        description = "Store secrets and settings for templates.",
        subcommands = {GetVariable.class, PutVariable.class, ListVariables.class, PurgeVariable.class})
public final class VariableCommands {}
