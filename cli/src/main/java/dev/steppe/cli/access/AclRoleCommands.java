package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "role",
        description = "Manage roles, which lend policies to tokens.",
        subcommands = {
            AclRoleCommands.CreateRole.class,
            AclRoleCommands.UpdateRole.class,
            AclRoleCommands.ListRoles.class,
            AclRoleCommands.ShowRole.class,
            AclRoleCommands.DeleteRole.class
        })
final class AclRoleCommands {
    private static final String ROLE_PATH = "acl/role/{}";

    /** The options of create and update. A field whose option is absent keeps its value. */
    abstract static class WriteRole extends ApiCommand {
        @Option(names = "-name", description = "The role's name.")
        private @Nullable String name;

        @Option(names = "-description", description = "What the role is for.")
        private @Nullable String description;

        @Option(
                names = "-policy",
                paramLabel = "<name>",
                description = "A policy to lend; may be repeated. They replace the earlier ones.")
        private List<String> policies = new ArrayList<>();

        int write(CommandContext context, ObjectNode role) {
            Optional.ofNullable(name).ifPresent(it -> role.put("Name", it));
            Optional.ofNullable(description).ifPresent(it -> role.put("Description", it));
            if (!policies.isEmpty()) {
                AclAndPolicyCommandSupport.link(role.putArray("Policies"), "Name", policies);
            }
            return show(context, context.client().put(ApiPath.of("acl/role"), role));
        }
    }

    @Command(name = "create", description = "Make a role.")
    static final class CreateRole extends WriteRole {
        @Override
        protected int run(CommandContext context) {
            return write(context, Json.object());
        }
    }

    @Command(name = "update", description = "Change a role.")
    static final class UpdateRole extends WriteRole {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(CommandContext context) {
            return write(context, find(context, role).asObject());
        }
    }

    @Command(name = "list", description = "List roles.")
    static final class ListRoles extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(context, "acl/roles", fields());
        }
    }

    @Command(name = "info", description = "Show a role.")
    static final class ShowRole extends ApiCommand {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(CommandContext context) {
            return show(context, find(context, role));
        }
    }

    @Command(name = "delete", description = "Delete a role.")
    static final class DeleteRole extends ApiCommand {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.to(ROLE_PATH, find(context, role))), "Deleted role " + role);
        }
    }

    /** Searches the list of roles, which any token may read, so the argument can be either a name or an ID. */
    private static JsonNode find(CommandContext context, String nameOrId) {
        return context.client()
                .get(ApiPath.of("acl/roles"))
                .valueStream()
                .filter(role -> JsonTableRows.text(role, "ID").equals(nameOrId)
                        || JsonTableRows.text(role, "Name").equals(nameOrId))
                .findFirst()
                .orElseThrow(() -> new CommandFailedException("this token sees no role " + Problems.quote(nameOrId)));
    }

    private static int show(CommandContext context, JsonNode role) {
        return context.show(role, () -> context.printer().fields(fields(), role));
    }

    private static TextTable fields() {
        return new TextTable()
                .keys("ID", "Name", "Description")
                .add("Policies", role -> AclAndPolicyCommandSupport.names(role.path("Policies")));
    }
}
