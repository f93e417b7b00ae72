package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "binding-rule",
        description = "Manage the rules that give roles and policies to those who sign in.",
        subcommands = {
            BindingRuleCommands.CreateRule.class,
            BindingRuleCommands.UpdateRule.class,
            BindingRuleCommands.ListRules.class,
            BindingRuleCommands.ShowRule.class,
            BindingRuleCommands.DeleteRule.class
        })
final class BindingRuleCommands {
    private static final String RULE_PATH = "acl/binding-rule/{}";

    /** The options of create and update. A field whose option is absent keeps its value. */
    abstract static class WriteRule extends ApiCommand {
        @Option(names = "-description", description = "What the rule is for.")
        private @Nullable String description;

        @Option(
                names = "-selector",
                description = "Whom it matches, such as 'ops in list.groups'. Without one, everyone.")
        private @Nullable String selector;

        @Option(names = "-bind-type", description = "role, policy or management.")
        private @Nullable String type;

        @Option(names = "-bind-name", description = "The role or policy. $${value.NAME} stands for a mapped claim.")
        private @Nullable String name;

        int write(CommandContext context, ApiPath route, ObjectNode rule) {
            rule.put("Description", description)
                    .put("Selector", selector)
                    .put("BindType", type)
                    .put("BindName", name);
            return show(context, context.client().put(route, rule));
        }
    }

    @Command(name = "create", description = "Add a binding rule.")
    static final class CreateRule extends WriteRule {
        @Option(names = "-auth-method", required = true, description = "The method whose sign-ins it applies to.")
        private String method = "";

        @Override
        protected int run(CommandContext context) {
            return write(context, ApiPath.of("acl/binding-rule"), Json.object().put("AuthMethod", method));
        }
    }

    @Command(name = "update", description = "Change a binding rule.")
    static final class UpdateRule extends WriteRule {
        @Parameters(paramLabel = "RULE", description = "The rule's ID.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return write(context, ApiPath.of(RULE_PATH, id), Json.object());
        }
    }

    @Command(name = "list", description = "List binding rules.")
    static final class ListRules extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return AclAndPolicyCommandSupport.list(context, "acl/binding-rules", fields());
        }
    }

    @Command(name = "info", description = "Show a binding rule.")
    static final class ShowRule extends ApiCommand {
        @Parameters(paramLabel = "RULE", description = "The rule's ID.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return show(context, context.client().get(ApiPath.of(RULE_PATH, id)));
        }
    }

    @Command(name = "delete", description = "Delete a binding rule.")
    static final class DeleteRule extends ApiCommand {
        @Parameters(paramLabel = "RULE", description = "The rule's ID.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(context.client().delete(ApiPath.of(RULE_PATH, id)), "Deleted binding rule " + id);
        }
    }

    private static int show(CommandContext context, JsonNode rule) {
        return context.show(rule, () -> context.printer().fields(fields().keys("Description"), rule));
    }

    private static TextTable fields() {
        return new TextTable()
                .keys("ID")
                .add("Auth Method", "AuthMethod")
                .keys("Selector")
                .add("Bind Type", "BindType")
                .add("Bind Name", "BindName");
    }
}
