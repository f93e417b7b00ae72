package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "auth-method",
        description = "Manage the providers that people and programs sign in with.",
        subcommands = {
            AuthMethodCommands.CreateMethod.class,
            AuthMethodCommands.UpdateMethod.class,
            AuthMethodCommands.ListMethods.class,
            AuthMethodCommands.ShowMethod.class,
            AuthMethodCommands.DeleteMethod.class
        })
final class AuthMethodCommands {
    private static final String METHOD_PATH = "acl/auth-method/{}";

    /** The options of create and update. A field whose option is absent keeps its value. */
    abstract static class WriteMethod extends ApiCommand {
        @Option(names = "-type", description = "OIDC for people, or JWT for programs.")
        private @Nullable String type;

        @Option(names = "-max-token-ttl", description = "How long its tokens last, such as 8h.")
        private @Nullable String ttl;

        @Option(names = "-token-locality", description = "local to this region, or global.")
        private @Nullable String locality;

        @Option(names = "-default", description = "Use it when login names no method.")
        private @Nullable Boolean byDefault;

        @Option(names = "-config", description = "The configuration as JSON, @FILE, or - for standard input.")
        private @Nullable String config;

        int write(CommandContext context, ApiPath route, ObjectNode method) throws IOException {
            Optional.ofNullable(type).ifPresent(it -> method.put("Type", it.toUpperCase(Locale.ROOT)));
            Optional.ofNullable(ttl).ifPresent(it -> method.put("MaxTokenTTL", it));
            Optional.ofNullable(locality).ifPresent(it -> method.put("TokenLocality", it));
            Optional.ofNullable(byDefault).ifPresent(it -> method.put("Default", it));
            if (config != null) {
                method.set("Config", parse(AclAndPolicyCommandSupport.textOrFile(context, config)));
            }
            return show(context, context.client().put(route, method));
        }

        /** The parser's own message could quote the client secret. */
        private static JsonNode parse(String json) {
            try {
                return Json.MAPPER.readTree(json);
            } catch (JacksonException e) {
                throw new CommandFailedException("-config is not JSON"
                        + (e.getLocation() == null
                                ? ""
                                : " at line " + e.getLocation().getLineNr()) + "; to read a file, write -config=@FILE");
            }
        }
    }

    @Command(name = "create", description = "Add an auth method.")
    static final class CreateMethod extends WriteMethod {
        @Option(names = "-name", required = true, description = "The method's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            return write(context, ApiPath.of("acl/auth-method"), Json.object().put("Name", name));
        }
    }

    @Command(name = "update", description = "Change an auth method.")
    static final class UpdateMethod extends WriteMethod {
        @Parameters(paramLabel = "METHOD", description = "The method's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            return write(context, ApiPath.of(METHOD_PATH, name), Json.object());
        }
    }

    @Command(name = "list", description = "List auth methods. This needs no token.")
    static final class ListMethods extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(
                    context, "acl/auth-methods", new TextTable().keys("Name", "Type", "Default"));
        }
    }

    @Command(name = "info", description = "Show an auth method, without its client secret.")
    static final class ShowMethod extends ApiCommand {
        @Parameters(paramLabel = "METHOD", description = "The method's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return show(context, context.client().get(ApiPath.of(METHOD_PATH, name)));
        }
    }

    @Command(
            name = "delete",
            description = "Delete an auth method and its binding rules. Its tokens last until they expire.")
    static final class DeleteMethod extends ApiCommand {
        @Parameters(paramLabel = "METHOD", description = "The method's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.of(METHOD_PATH, name)), "Deleted auth method " + name);
        }
    }

    private static int show(CommandContext context, JsonNode method) {
        TextTable fields = new TextTable()
                .keys("Name", "Type", "Default")
                .add("Locality", "TokenLocality")
                .add("Max Token TTL", "MaxTokenTTL");
        return context.show(method, () -> {
            context.printer().fields(fields, method);
            context.printer().heading("Config");
            context.printer()
                    .json(method.path("Config")
                            .deepCopy()
                            .asObject()
                            .removeIf(value -> value.isContainer()
                                    ? value.isEmpty()
                                    : value.asString("").isEmpty()));
        });
    }
}
