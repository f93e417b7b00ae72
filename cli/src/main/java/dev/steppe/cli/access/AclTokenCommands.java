package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "token",
        description = "Manage tokens.",
        subcommands = {
            AclTokenCommands.CreateToken.class,
            AclTokenCommands.UpdateToken.class,
            AclTokenCommands.ListTokens.class,
            AclTokenCommands.ShowToken.class,
            AclTokenCommands.ShowOwnToken.class,
            AclTokenCommands.DeleteToken.class
        })
final class AclTokenCommands {
    private static final String TOKEN_PATH = "acl/token/{}";

    /** The options of create and update. A field whose option is absent keeps its value. */
    static final class TokenOptions {
        @Option(names = "-name", description = "What the token is for.")
        private @Nullable String name;

        @Option(names = "-type", description = "client or management. Default: client.")
        private @Nullable String type;

        @Option(names = "-policy", paramLabel = "<name>", description = "A policy to hold; may be repeated.")
        private List<String> policies = new ArrayList<>();

        @Option(names = "-role-name", paramLabel = "<name>", description = "A role to hold; may be repeated.")
        private List<String> roleNames = new ArrayList<>();

        @Option(names = "-role-id", paramLabel = "<id>", description = "The same, by the role's ID.")
        private List<String> roleIds = new ArrayList<>();

        ObjectNode applyTo(ObjectNode token) {
            Optional.ofNullable(name).ifPresent(it -> token.put("Name", it));
            Optional.ofNullable(type).ifPresent(it -> token.put("Type", it));
            if (!policies.isEmpty()) {
                policies.forEach(token.putArray("Policies")::add);
            }
            if (!roleNames.isEmpty() || !roleIds.isEmpty()) {
                ArrayNode roles = token.putArray("Roles");
                AclAndPolicyCommandSupport.link(roles, "Name", roleNames);
                AclAndPolicyCommandSupport.link(roles, "ID", roleIds);
            }
            return token;
        }
    }

    @Command(name = "create", description = "Make a token, and show its secret this once.")
    static final class CreateToken extends ApiCommand {
        @Mixin
        private TokenOptions description = new TokenOptions();

        @Option(
                names = "-ttl",
                paramLabel = "<duration>",
                description = "How long it lasts, such as 8h. Default: for ever.")
        private String ttl = "";

        @Option(names = "-global", description = "Mark it as valid in every region.")
        private boolean global;

        @Override
        protected int run(CommandContext context) {
            ObjectNode token =
                    Json.object().put("Type", "client").put("Global", global).put("ExpirationTTL", ttl);
            return showNew(context, context.client().put(ApiPath.of("acl/token"), description.applyTo(token)));
        }
    }

    @Command(name = "update", description = "Change a token's name, type, policies or roles.")
    static final class UpdateToken extends ApiCommand {
        @Parameters(paramLabel = "ACCESSOR", description = "The token's accessor ID.")
        private String id = "";

        @Mixin
        private TokenOptions description = new TokenOptions();

        @Override
        protected int run(CommandContext context) {
            ObjectNode token = description.applyTo(
                    context.client().get(ApiPath.of(TOKEN_PATH, id)).asObject());
            return show(context, context.client().put(ApiPath.of(TOKEN_PATH, id), token));
        }
    }

    @Command(name = "list", description = "List tokens.")
    static final class ListTokens extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(
                    context, "acl/tokens", fields(context, new TextTable().add("Accessor ID", "AccessorID")));
        }
    }

    @Command(name = "info", description = "Show a token.")
    static final class ShowToken extends ApiCommand {
        @Parameters(paramLabel = "ACCESSOR", description = "The token's accessor ID.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return show(context, context.client().get(ApiPath.of(TOKEN_PATH, id)));
        }
    }

    @Command(name = "self", description = "Show the token in use.")
    static final class ShowOwnToken extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return show(context, context.client().get(ApiPath.of(TOKEN_PATH, "self")));
        }
    }

    @Command(name = "delete", description = "Revoke a token, and end its streams.")
    static final class DeleteToken extends ApiCommand {
        @Parameters(paramLabel = "ACCESSOR", description = "The token's accessor ID.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(context.client().delete(ApiPath.of(TOKEN_PATH, id)), "Deleted token " + id);
        }
    }

    static int showNew(CommandContext context, JsonNode token) {
        int code = show(context, token);
        if (!context.json()) {
            context.warn("Keep the secret now: the cluster stores only a hash of it.");
        }
        return code;
    }

    private static int show(CommandContext context, JsonNode token) {
        TextTable ids = new TextTable().add("Accessor ID", "AccessorID").add("Secret ID", "SecretID");
        return context.show(token, () -> context.printer().fields(fields(context, ids), token));
    }

    private static TextTable fields(CommandContext context, TextTable ids) {
        return ids.keys("Name", "Type", "Policies")
                .add("Roles", token -> AclAndPolicyCommandSupport.names(token.path("Roles")))
                .add("Created", token -> context.printer().time(token.path("CreateTime")))
                .add(
                        "Expires",
                        token -> token.hasNonNull("ExpirationTime")
                                ? TimeFormatter.exact(token.path("ExpirationTime"))
                                : "never");
    }
}
