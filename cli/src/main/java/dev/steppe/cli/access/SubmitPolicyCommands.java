package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "policy",
        description = "Manage the rules that every change to a job must pass.",
        subcommands = {
            SubmitPolicyCommands.ApplySubmitPolicy.class,
            SubmitPolicyCommands.ListSubmitPolicies.class,
            SubmitPolicyCommands.ReadSubmitPolicy.class,
            SubmitPolicyCommands.DeleteSubmitPolicy.class
        })
public final class SubmitPolicyCommands {
    private static final String POLICY_PATH = "sentinel/policy/{}";

    @Command(name = "apply", description = "Create or replace a policy.")
    static final class ApplySubmitPolicy extends ApiCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Parameters(index = "1", paramLabel = "FILE", description = "Its rule in CEL; - is standard input.")
        private String file = "";

        @Option(names = "-level", description = "advisory, soft-mandatory or hard-mandatory. Default: advisory.")
        private String level = "advisory";

        @Option(names = "-description", description = "Shown to whoever breaks the rule.")
        private String description = "";

        @Option(names = "-scope", hidden = true)
        private String scope = "submit-job";

        @Override
        protected int run(CommandContext context) throws IOException {
            ObjectNode policy = Json.object()
                    .put("Description", description)
                    .put("Scope", scope)
                    .put("EnforcementLevel", level)
                    .put("Policy", context.terminal().readText(file));
            return context.showDone(
                    context.client().put(ApiPath.of(POLICY_PATH, name), policy), "Stored " + level + " policy " + name);
        }
    }

    @Command(name = "list", description = "List policies.")
    static final class ListSubmitPolicies extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(context, "sentinel/policies", fields());
        }
    }

    @Command(name = "read", description = "Show a policy and its rule.")
    static final class ReadSubmitPolicy extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.withText(context, ApiPath.of(POLICY_PATH, name), fields(), "Policy");
        }
    }

    @Command(name = "delete", description = "Delete a policy.")
    static final class DeleteSubmitPolicy extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The policy's name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(context.client().delete(ApiPath.of(POLICY_PATH, name)), "Deleted policy " + name);
        }
    }

    private static TextTable fields() {
        return new TextTable().keys("Name").add("Level", "EnforcementLevel").keys("Description");
    }
}
