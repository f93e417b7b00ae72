package dev.steppe.cli.quota;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.jobspec.SpecificationFile;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe quota} commands. */
@Command(
        name = "quota",
        description = "Limit what namespaces may reserve.",
        subcommands = {
            QuotaCommands.InitQuota.class,
            QuotaCommands.ApplyQuota.class,
            QuotaCommands.ListQuotas.class,
            QuotaCommands.ShowQuota.class,
            QuotaCommands.InspectQuota.class,
            QuotaCommands.DeleteQuota.class
        })
public final class QuotaCommands {

    @Command(name = "init", description = "Write an example of a quota.")
    static final class InitQuota extends ApiCommand {
        private static final String EXAMPLE = """
                # Apply this with `steppe quota apply`, and attach it with `steppe namespace apply -quota`.
                name        = "default-quota"
                description = "Limit the shared default namespace"

                # One for each region. A number that is left out limits nothing, and -1 allows none.
                limit {
                  region = "global"

                  # In MHz and MB.
                  region_limit {
                    cpu        = 2500
                    memory     = 1000
                    memory_max = 1000

                    device "nvidia/gpu" {
                      count = 1
                    }
                  }

                  # In MiB.
                  variables_limit = 1000
                }
                """;

        @Parameters(paramLabel = "FILE", description = "Default: spec.hcl, or with -json spec.json.", arity = "0..1")
        private @Nullable String given;

        @Override
        protected int run(CommandContext context) throws IOException {
            String file = given != null ? given : context.json() ? "spec.json" : "spec.hcl";
            boolean json = file.endsWith(".json");
            context.terminal()
                    .create(file, json ? SpecificationFile.quota("", EXAMPLE).toPrettyString() + "\n" : EXAMPLE);
            return context.showDone(Json.object().put("File", file), "Wrote " + file);
        }
    }

    @Command(name = "apply", description = "Create or replace a quota.")
    static final class ApplyQuota extends ApiCommand {
        @Parameters(paramLabel = "FILE", description = "In HCL or JSON; - is standard input.")
        private String file = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            ObjectNode quota = SpecificationFile.quota(file, context.terminal().readText(file));
            JsonNode reply = context.client().put(ApiPath.of("quota"), quota);
            List<String> regions = QuotaUsageReport.regions(context);
            quota.path("Limits")
                    .valueStream()
                    .map(limit -> text(limit, "Region"))
                    .filter(region -> !region.isEmpty() && !regions.contains(region))
                    .forEach(region -> context.warn("The limit for region %s limits nothing, as the regions are: %s"
                            .formatted(Problems.quote(region), String.join(", ", regions))));
            return context.showDone(reply, "Applied quota " + text(quota, "Name"));
        }
    }

    @Command(name = "list", description = "List the quotas.")
    static final class ListQuotas extends ApiCommand {
        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(context, ApiPath.of("quotas"), new TextTable().keys("Name", "Description"));
        }
    }

    @Command(name = "status", description = "Show a quota, and how much of it is used in each region.")
    static final class ShowQuota extends ApiCommand {
        @Parameters(paramLabel = "QUOTA", description = "A quota's name, or the start of it.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode quota = context.resolver().quota(name);
            return context.show(quota, () -> {
                String namespaces = context.client()
                        .get(ApiPath.of("namespaces"))
                        .valueStream()
                        .filter(it -> text(it, "Quota").equals(text(quota, "Name")))
                        .map(it -> text(it, "Name"))
                        .collect(Collectors.joining(","));
                context.printer()
                        .fields(new TextTable().keys("Name", "Description").add("Namespaces", _ -> namespaces), quota);
                QuotaUsageReport.fetch(context, quota).print(context);
            });
        }
    }

    @Command(name = "inspect", description = "Print a quota and its usage as JSON; with -json or -t, only the quota.")
    static final class InspectQuota extends ApiCommand {
        @Parameters(paramLabel = "QUOTA", description = "A quota's name, or the start of it.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode quota = context.resolver().quota(name);
            return context.show(
                    quota,
                    () -> context.printJson(
                            QuotaUsageReport.fetch(context, quota).toJson()));
        }
    }

    @Command(name = "delete", description = "Delete a quota that no namespace has.")
    static final class DeleteQuota extends ApiCommand {
        @Parameters(paramLabel = "QUOTA", description = "The quota's whole name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(context.client().delete(ApiPath.of("quota/{}", name)), "Deleted quota " + name);
        }
    }
}
