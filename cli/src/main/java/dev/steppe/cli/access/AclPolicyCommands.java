package dev.steppe.cli.access;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Table;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "policy",
        description = "Manage the policies that tokens and tasks hold.",
        subcommands = {
            AclPolicyCommands.Apply.class,
            AclPolicyCommands.ListAll.class,
            AclPolicyCommands.Info.class,
            AclPolicyCommands.Delete.class
        })
final class AclPolicyCommands {
    private static final String ONE = "acl/policy/{}";

    @Command(name = "apply", description = "Create or replace a policy.")
    static final class Apply extends ApiCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Parameters(index = "1", paramLabel = "FILE", description = "Its rules in HCL; - is standard input.")
        private String file = "";

        @Option(names = "-description", description = "What the policy is for.")
        private String description = "";

        @Option(names = "-job", description = "Bind the policy to this job's tasks.")
        private String job = "";

        @Option(names = "-group", description = "Bind it only to this group of the job.")
        private String group = "";

        @Option(names = "-task", description = "Bind it only to this task of the group.")
        private String task = "";

        @Override
        protected int run(Session session) throws IOException {
            String namespace = session.client().namespace();
            ObjectNode policy = Json.object().put("Description", description).put("Rules", Replies.text(session, file));
            policy.putObject("JobACL")
                    .put("Namespace", namespace.isEmpty() ? JobKey.DEFAULT_NAMESPACE : namespace)
                    .put("JobID", job)
                    .put("Group", group)
                    .put("Task", task);
            return Replies.done(
                    session, session.client().put(Route.of(ONE, name), policy), "Stored ACL policy " + name);
        }
    }

    @Command(name = "list", description = "List policies.")
    static final class ListAll extends ApiCommand {
        @Override
        protected int run(Session session) {
            return Replies.list(session, "acl/policies", fields());
        }
    }

    @Command(name = "info", description = "Show a policy and its rules.")
    static final class Info extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(Session session) {
            Table table = fields().add("Namespace", "JobACL/Namespace")
                    .add("Group", "JobACL/Group")
                    .add("Task", "JobACL/Task");
            return Replies.withText(session, Route.of(ONE, name), table, "Rules");
        }
    }

    @Command(name = "delete", description = "Delete a policy.")
    static final class Delete extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(Session session) {
            return Replies.done(session, session.client().delete(Route.of(ONE, name)), "Deleted ACL policy " + name);
        }
    }

    private static Table fields() {
        return new Table().keys("Name", "Description").add("Job", "JobACL/JobID");
    }
}
