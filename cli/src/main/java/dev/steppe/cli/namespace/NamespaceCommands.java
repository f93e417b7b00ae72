package dev.steppe.cli.namespace;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.quota.QuotaUsageReport;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.jobspec.SpecificationFile;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe namespace} commands. */
@Command(
        name = "namespace",
        description = "Keep teams' jobs apart.",
        subcommands = {
            NamespaceCommands.ApplyNamespace.class,
            NamespaceCommands.ListNamespaces.class,
            NamespaceCommands.ShowNamespace.class,
            NamespaceCommands.InspectNamespace.class,
            NamespaceCommands.DeleteNamespace.class
        })
public final class NamespaceCommands {

    @Command(name = "apply", description = "Create or change a namespace.")
    static final class ApplyNamespace extends ApiCommand {
        @Parameters(paramLabel = "INPUT", description = "A name, or a file in HCL or JSON; - is standard input.")
        private String input = "";

        @Option(names = "-description", description = "What the namespace is for.")
        private @Nullable String description;

        @Option(names = "-quota", description = "The quota that limits it; \"\" for none.")
        private @Nullable String quota;

        @Override
        protected int run(CommandContext context) throws IOException {
            // No namespace's name holds a dot or a slash, so a mistyped file is not taken for one.
            boolean file = input.equals("-")
                    || input.contains(".")
                    || input.contains("/")
                    || Files.isRegularFile(Path.of(input));
            ObjectNode namespace = file
                    ? SpecificationFile.namespace(input, context.terminal().readText(input))
                    : context.client()
                            .find(ApiPath.of("namespace/{}", input))
                            .map(ObjectNode.class::cast)
                            .orElseGet(() -> Json.object().put("Name", input));
            if (description != null) {
                namespace.put("Description", description);
            }
            if (quota != null) {
                namespace.put("Quota", quota);
            }
            return context.showDone(
                    context.client().put(ApiPath.of("namespace"), namespace),
                    "Applied namespace " + text(namespace, "Name"));
        }
    }

    @Command(name = "list", description = "List the namespaces.")
    static final class ListNamespaces extends ApiCommand {
        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(context, ApiPath.of("namespaces"), new TextTable().keys("Name", "Description"));
        }
    }

    @Command(name = "status", description = "Show a namespace.")
    static final class ShowNamespace extends ApiCommand {
        @Parameters(paramLabel = "NAMESPACE", description = "A namespace's name, or the start of it.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode namespace = context.resolver().namespace(name);
            TextTable fields = new TextTable()
                    .keys("Name", "Description", "Quota")
                    .add("Enabled Drivers", "Capabilities/EnabledTaskDrivers")
                    .add("Disabled Drivers", "Capabilities/DisabledTaskDrivers")
                    .add("Default Node Pool", "NodePoolConfiguration/Default")
                    .add("Allowed Node Pools", "NodePoolConfiguration/Allowed")
                    .add("Denied Node Pools", "NodePoolConfiguration/Denied");
            return context.show(namespace, () -> {
                context.printer().fields(fields, namespace);
                context.printer().entries("Metadata", namespace.path("Meta"));
                if (!text(namespace, "Quota").isEmpty()) {
                    try {
                        QuotaUsageReport.fetch(
                                        context, context.client().get(ApiPath.of("quota/{}", text(namespace, "Quota"))))
                                .print(context);
                    } catch (ApiRequestException e) {
                        context.warn("Its quota cannot be read: " + e.getMessage());
                    }
                }
            });
        }
    }

    @Command(name = "inspect", description = "Print a namespace as JSON.")
    static final class InspectNamespace extends ApiCommand {
        @Parameters(paramLabel = "NAMESPACE", description = "A namespace's name, or the start of it.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            context.printJson(context.resolver().namespace(name));
            return ExitCode.OK;
        }
    }

    @Command(name = "delete", description = "Delete a namespace.")
    static final class DeleteNamespace extends ApiCommand {
        @Parameters(paramLabel = "NAMESPACE", description = "The namespace's whole name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.of("namespace/{}", name)), "Deleted namespace " + name);
        }
    }
}
