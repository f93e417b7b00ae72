package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.JsonTableRows.text;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.jobspec.SpecificationFile;
import dev.steppe.model.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe node pool} commands. */
@Command(
        name = "pool",
        description = "Group nodes into pools.",
        subcommands = {
            NodePoolCommands.ApplyNodePool.class,
            NodePoolCommands.InitNodePool.class,
            NodePoolCommands.ListNodePools.class,
            NodePoolCommands.ShowNodePool.class,
            NodePoolCommands.ListPoolJobs.class,
            NodePoolCommands.ListPoolNodes.class,
            NodePoolCommands.DeleteNodePool.class
        })
public final class NodePoolCommands {

    @Command(name = "apply", description = "Create or replace a node pool.")
    static final class ApplyNodePool extends ApiCommand {
        @Parameters(paramLabel = "FILE", description = "The pool in HCL or JSON; - is standard input.")
        private String file = "";

        @Override
        protected int run(CommandContext context) throws IOException {
            ObjectNode pool =
                    SpecificationFile.nodePool(file, context.terminal().readText(file));
            return context.showDone(
                    context.client().put(ApiPath.of("node/pools"), pool), "Applied node pool " + text(pool, "Name"));
        }
    }

    @Command(name = "init", description = "Write an example of a node pool.")
    static final class InitNodePool extends ApiCommand {
        private static final String EXAMPLE = """
    node_pool "example" {
      description = "Nodes join it with --node-pool example, and jobs with node_pool."

      meta {
        owner = "platform"
      }
    }
    """;

        enum Syntax {
            HCL,
            JSON
        }

        @Parameters(paramLabel = "FILE", description = "Default: pool.nomad.hcl or pool.nomad.json.", arity = "0..1")
        private @Nullable String file;

        @Option(names = "-out", paramLabel = "<syntax>", description = "hcl or json.")
        private Syntax syntax = Syntax.HCL;

        @Option(names = "-quiet", description = "Print nothing.")
        private boolean quiet;

        @Override
        protected int run(CommandContext context) throws IOException {
            boolean hcl = syntax == Syntax.HCL;
            String name = requireNonNullElse(file, hcl ? "pool.nomad.hcl" : "pool.nomad.json");
            context.terminal()
                    .create(
                            name,
                            hcl
                                    ? EXAMPLE
                                    : SpecificationFile.nodePool(name, EXAMPLE).toPrettyString() + "\n");
            return quiet ? ExitCode.OK : context.showDone(Json.object().put("File", name), "Wrote " + name);
        }
    }

    @Command(name = "list", description = "List the node pools.")
    static final class ListNodePools extends ApiCommand {
        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(context, ApiPath.of("node/pools"), new TextTable().keys("Name", "Description"));
        }
    }

    @Command(name = "info", description = "Show a node pool.")
    static final class ShowNodePool extends ApiCommand {
        @Parameters(paramLabel = "POOL", description = "A node pool's name, or the start of it.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            JsonNode pool = context.resolver().nodePool(name);
            return context.show(pool, () -> {
                context.printer().fields(new TextTable().keys("Name", "Description"), pool);
                context.printer().entries("Metadata", pool.path("Meta"));
                context.printer().entries("Scheduler Configuration", pool.path("SchedulerConfiguration"));
            });
        }
    }

    @Command(name = "jobs", description = "List a node pool's jobs.")
    static final class ListPoolJobs extends ApiCommand {
        @Parameters(paramLabel = "POOL", description = "A node pool's name, or the start of it.")
        private String name = "";

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            return pagination.list(
                    context,
                    route(context, name, "jobs"),
                    new TextTable().keys("ID", "Namespace", "Type", "Priority", "Status"));
        }
    }

    @Command(name = "nodes", description = "List a node pool's nodes.")
    static final class ListPoolNodes extends ApiCommand {
        @Parameters(paramLabel = "POOL", description = "A node pool's name, or the start of it.")
        private String name = "";

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            TextTable table = new TextTable()
                    .add("ID", it -> context.printer().id(it.path("ID")))
                    .keys("Name", "Datacenter")
                    .add("Class", "NodeClass")
                    .keys("Drain")
                    .add("Eligibility", "SchedulingEligibility")
                    .keys("Status");
            return pagination.list(context, route(context, name, "nodes"), table);
        }
    }

    @Command(name = "delete", description = "Delete a node pool.")
    static final class DeleteNodePool extends ApiCommand {
        @Parameters(paramLabel = "POOL", description = "The pool's whole name.")
        private String name = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().delete(ApiPath.of("node/pool/{}", name)), "Deleted node pool " + name);
        }
    }

    private static ApiPath route(CommandContext context, String pool, String list) {
        return ApiPath.of("node/pool/{}/" + list, text(context.resolver().nodePool(pool), "Name"));
    }
}
