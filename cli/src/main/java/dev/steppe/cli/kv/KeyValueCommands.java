package dev.steppe.cli.kv;

import picocli.CommandLine.Command;

/** The {@code steppe kv} commands, which take the arguments of {@code consul kv}. */
@Command(
        name = "kv",
        description = "Use the key-value store that stands in for Consul's.",
        subcommands = {
            KeyGetCommand.class,
            KeyPutCommand.class,
            KeyDeleteCommand.class,
            KeyExportCommand.class,
            KeyImportCommand.class
        })
public final class KeyValueCommands {}
