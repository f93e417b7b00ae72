package dev.steppe.cli.scaling;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.TextTable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** The {@code steppe scaling} commands. */
@Command(
        name = "scaling",
        description = "Look at scaling policies.",
        subcommands = {ScalingCommands.ScalingPolicyCommands.class})
public final class ScalingCommands {

    @Command(
            name = "policy",
            description = "Look at scaling policies.",
            subcommands = {ListScalingPolicies.class, ShowScalingPolicy.class})
    static final class ScalingPolicyCommands {}

    @Command(name = "list", description = "List the scaling policies.")
    static final class ListScalingPolicies extends ApiCommand {
        @Option(names = "-job", paramLabel = "<id>", description = "List only this job's.")
        private @Nullable String job;

        @Option(
                names = "-type",
                paramLabel = "<type>",
                description = "List only those of this type, such as horizontal.")
        private @Nullable String type;

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(
                    context, ApiPath.of("scaling/policies").with("job", job).with("type", type), fields(context));
        }
    }

    @Command(name = "info", description = "Show a scaling policy.")
    static final class ShowScalingPolicy extends ApiCommand {
        @Parameters(paramLabel = "POLICY", description = "A policy's ID, or the start of it.")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode policy = context.resolver().scalingPolicy(id);
            return context.show(policy, () -> {
                context.printer().fields(fields(context).keys("Min", "Max"), policy);
                if (!policy.path("Policy").isEmpty()) {
                    context.printer().heading("Policy");
                    context.printer().json(policy.path("Policy"));
                }
            });
        }
    }

    private static TextTable fields(CommandContext context) {
        return new TextTable()
                .add("ID", it -> context.printer().id(it.path("ID")))
                .keys("Enabled", "Type")
                .add("Namespace", "Target/Namespace")
                .add("Job", "Target/Job")
                .add("Group", "Target/Group");
    }
}
