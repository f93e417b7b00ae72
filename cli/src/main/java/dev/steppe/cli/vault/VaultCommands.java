package dev.steppe.cli.vault;

import picocli.CommandLine.Command;

/** The {@code steppe vault} commands. */
@Command(name = "vault", description = "Prepare Vault or OpenBao for tasks.", subcommands = VaultSetupCommand.class)
public final class VaultCommands {}
