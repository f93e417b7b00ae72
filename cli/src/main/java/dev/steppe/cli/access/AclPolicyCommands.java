package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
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
            AclPolicyCommands.ApplyAclPolicy.class,
            AclPolicyCommands.ListAclPolicies.class,
            AclPolicyCommands.ShowAclPolicy.class,
            AclPolicyCommands.DeleteAclPolicy.class
        })
final class AclPolicyCommands {
    private static final String POLICY_PATH = "acl/policy/{}";

    @Command(name = "apply", description = "Create or replace a policy.")
    static final class ApplyAclPolicy extends ApiCommand {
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
        protected int run(CommandContext context) throws IOException {
            String namespace = context.client().namespace();
            ObjectNode policy = Json.object()
                    .put("Description", description)
                    .put("Rules", context.terminal().readText(file));
            policy.putObject("JobACL")
                    .put("Namespace", namespace.isEmpty() ? JobKey.DEFAULT_NAMESPACE : namespace)
                    .put("JobID", job)
                    .put("Group", group)
                    .put("Task", task);
            return context.showDone(
                    context.client().put(ApiPath.of(POLICY_PATH, name), policy), "Stored ACL policy " + name);
        }
    }

    @Command(name = "list", description = "List policies.")
    static final class ListAclPolicies extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(context, "acl/policies", fields());
        }
    }

    @Command(name = "info", description = "Show a policy and its rules.")
    static final class ShowAclPolicy extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            TextTable table = fields().add("Namespace", "JobACL/Namespace")
                    .add("Group", "JobACL/Group")
                    .add("Task", "JobACL/Task");
            return AclAndPolicyCommandSupport.withText(context, ApiPath.of(POLICY_PATH, name), table, "Rules");
        }
    }

    @Command(name = "delete", description = "Delete a policy.")
    static final class DeleteAclPolicy extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.of(POLICY_PATH, name)), "Deleted ACL policy " + name);
        }
    }

    private static TextTable fields() {
        return new TextTable().keys("Name", "Description").add("Job", "JobACL/JobID");
    }
}
