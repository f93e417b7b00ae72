package dev.steppe.cli.access;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** The {@code steppe intention} commands, spelled as Consul's are. */
@Command(
        name = "intention",
        description = "Say which services may connect to which, in the mesh.",
        subcommands = {
            IntentionCommands.CreateIntention.class,
            IntentionCommands.ListIntentions.class,
            IntentionCommands.GetIntention.class,
            IntentionCommands.CheckIntention.class,
            IntentionCommands.DeleteIntention.class
        })
public final class IntentionCommands {
    private static TextTable columns() {
        return new TextTable().keys("Source", "Destination", "Action", "Description");
    }

    abstract static class OneIntentionCommand extends ApiCommand {
        @Parameters(index = "0", paramLabel = "SOURCE", description = "The service that calls, or '*' for any.")
        String source = "";

        @Parameters(
                index = "1",
                paramLabel = "DESTINATION",
                description = "The service that is called, or '*' for any.")
        String destination = "";

        ApiPath path() {
            return ApiPath.of("steppe/intention/{}/{}", source, destination);
        }
    }

    @Command(name = "create", description = "Allow or deny connections from one service to another.")
    static final class CreateIntention extends OneIntentionCommand {
        @Option(names = "-allow", description = "Allow them, which is the default.")
        private boolean allow;

        @Option(names = "-deny", description = "Deny them.")
        private boolean deny;

        @Option(names = "-replace", description = "Replace the intention between these two, if there is one.")
        private boolean replace;

        @Option(names = "-description", description = "Why.")
        private String description = "";

        @Override
        protected int run(CommandContext context) {
            if (allow && deny) {
                throw new CommandFailedException("give -allow or -deny, not both");
            }
            String action = deny ? "deny" : "allow";
            JsonNode stored = context.client()
                    .put(
                            path().with("create", !replace),
                            Json.object().put("Action", action).put("Description", description));
            return context.showDone(stored, "Created: %s => %s (%s)".formatted(source, destination, action));
        }
    }

    @Command(name = "list", description = "List the intentions.")
    static final class ListIntentions extends ApiCommand {
        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(context, ApiPath.of("steppe/intentions"), columns());
        }
    }

    @Command(name = "get", description = "Show an intention.")
    static final class GetIntention extends OneIntentionCommand {
        @Override
        protected int run(CommandContext context) {
            JsonNode intention = context.client().get(path());
            return context.show(intention, () -> context.printer().fields(columns(), intention));
        }
    }

    @Command(name = "check", description = "Say whether a connection would be allowed. The exit code is 2 if not.")
    static final class CheckIntention extends OneIntentionCommand {
        private static final int DENIED = 2;

        @Override
        protected int run(CommandContext context) {
            JsonNode verdict = context.client().get(ApiPath.of("steppe/intention/{}/{}/check", source, destination));
            JsonNode deciding = verdict.path("Intention");
            boolean allowed = verdict.path("Allowed").asBoolean(false);
            String why =
                    deciding.isObject() ? text(deciding, "Source") + " => " + text(deciding, "Destination") : "default";
            context.showDone(verdict, (allowed ? "Allowed" : "Denied") + " by " + why);
            return allowed ? ExitCode.OK : DENIED;
        }
    }

    @Command(name = "delete", description = "Delete an intention.")
    static final class DeleteIntention extends OneIntentionCommand {
        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(path()), "Deleted: %s => %s".formatted(source, destination));
        }
    }
}
