package dev.steppe.cli.access;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Failure;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Table;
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
            RoleCommands.Create.class,
            RoleCommands.Update.class,
            RoleCommands.ListAll.class,
            RoleCommands.Info.class,
            RoleCommands.Delete.class
        })
final class RoleCommands {
    private static final String ONE = "acl/role/{}";

    /** What is not given stays as it is. */
    abstract static class Write extends ApiCommand {
        @Option(names = "-name", description = "The role's name.")
        private @Nullable String name;

        @Option(names = "-description", description = "What the role is for.")
        private @Nullable String description;

        @Option(
                names = "-policy",
                paramLabel = "<name>",
                description = "A policy to lend; may be repeated. They replace the earlier ones.")
        private List<String> policies = new ArrayList<>();

        int write(Session session, ObjectNode role) {
            Optional.ofNullable(name).ifPresent(it -> role.put("Name", it));
            Optional.ofNullable(description).ifPresent(it -> role.put("Description", it));
            if (!policies.isEmpty()) {
                Replies.link(role.putArray("Policies"), "Name", policies);
            }
            return show(session, session.client().put(Route.of("acl/role"), role));
        }
    }

    @Command(name = "create", description = "Make a role.")
    static final class Create extends Write {
        @Override
        protected int run(Session session) {
            return write(session, Json.object());
        }
    }

    @Command(name = "update", description = "Change a role.")
    static final class Update extends Write {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(Session session) {
            return write(session, find(session, role).asObject());
        }
    }

    @Command(name = "list", description = "List roles.")
    static final class ListAll extends ApiCommand {
        @Override
        protected int run(Session session) {
            return Replies.list(session, "acl/roles", fields());
        }
    }

    @Command(name = "info", description = "Show a role.")
    static final class Info extends ApiCommand {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(Session session) {
            return show(session, find(session, role));
        }
    }

    @Command(name = "delete", description = "Delete a role.")
    static final class Delete extends ApiCommand {
        @Parameters(paramLabel = "ROLE", description = "The role's name or ID.")
        private String role = "";

        @Override
        protected int run(Session session) {
            return Replies.done(
                    session, session.client().delete(Route.to(ONE, find(session, role))), "Deleted role " + role);
        }
    }

    /** From the list, which a token may always read, so that it need not be known whether this is a name or an ID. */
    private static JsonNode find(Session session, String nameOrId) {
        return session.client()
                .get(Route.of("acl/roles"))
                .valueStream()
                .filter(role -> Rows.text(role, "ID").equals(nameOrId)
                        || Rows.text(role, "Name").equals(nameOrId))
                .findFirst()
                .orElseThrow(() -> new Failure("this token sees no role " + Problems.quote(nameOrId)));
    }

    private static int show(Session session, JsonNode role) {
        return session.show(role, () -> session.say().fields(fields(), role));
    }

    private static Table fields() {
        return new Table()
                .keys("ID", "Name", "Description")
                .add("Policies", role -> Replies.names(role.path("Policies")));
    }
}
