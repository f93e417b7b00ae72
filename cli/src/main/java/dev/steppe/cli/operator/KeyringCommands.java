package dev.steppe.cli.operator;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** The {@code steppe operator root keyring} commands, under Nomad's names. */
@Command(
        name = "root",
        description = "Manage the keys that sign tasks' tokens.",
        subcommands = KeyringCommands.Keyring.class)
final class KeyringCommands {
    @Command(
            name = "keyring",
            description = "List, rotate and remove signing keys.",
            subcommands = {ListKeys.class, RotateKey.class, RemoveKey.class})
    static final class Keyring {}

    @Command(name = "list", description = "List the signing keys.")
    static final class ListKeys extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return context.showList(
                    context.client().get(ApiPath.of("operator/keyring/keys")),
                    new TextTable()
                            .add("Key", "KeyID")
                            .keys("State")
                            .add("Created", key -> context.printer().time(key.path("CreateTime"))));
        }
    }

    @Command(name = "rotate", description = "Sign with a new key. Tokens of the old one stay valid.")
    static final class RotateKey extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            JsonNode reply = context.client().put(ApiPath.of("operator/keyring/rotate"), Json.object());
            return context.showDone(
                    reply, "The active key is now " + reply.at("/Key/KeyID").asString(""));
        }
    }

    @Command(name = "remove", description = "Remove an inactive key, which revokes every token that it signed.")
    static final class RemoveKey extends ApiCommand {
        @Parameters(paramLabel = "KEY", description = "The key's ID.")
        private String id = "";

        @Option(names = "-force", description = "Remove it even if running tasks hold its tokens.")
        private boolean force;

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client()
                            .delete(ApiPath.of("operator/keyring/key/{}", id).with("force", force)),
                    "Removed key " + id);
        }
    }
}
