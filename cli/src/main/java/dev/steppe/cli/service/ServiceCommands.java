package dev.steppe.cli.service;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe service} commands. */
@Command(
        name = "service",
        description = "Look up the services that jobs register.",
        subcommands = {
            ServiceCommands.ListServices.class,
            ServiceCommands.ShowService.class,
            ServiceCommands.DeleteService.class
        })
public final class ServiceCommands {

    @Command(name = "list", description = "List the services.")
    static final class ListServices extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            JsonNode namespaces = context.client().get(ApiPath.of("services"));
            List<JsonNode> rows = namespaces
                    .valueStream()
                    .flatMap(namespace -> namespace
                            .path("Services")
                            .valueStream()
                            .<JsonNode>map(service -> Json.object()
                                    .setAll((ObjectNode) service)
                                    .put("Namespace", text(namespace, "Namespace"))))
                    .toList();
            return context.show(
                    namespaces,
                    () -> context.printer()
                            .table(
                                    new TextTable()
                                            .add("Service Name", "ServiceName")
                                            .keys("Namespace", "Tags"),
                                    rows));
        }
    }

    @Command(name = "info", description = "List a service's instances.")
    static final class ShowService extends ApiCommand {
        @Parameters(paramLabel = "SERVICE", description = "The service's name.")
        private String name = "";

        @Mixin
        private PaginationOptions pagination = new PaginationOptions();

        @Override
        protected int run(CommandContext context) {
            TerminalPrinter printer = context.printer();
            TextTable table = (printer.verbose()
                            ? new TextTable().keys("ID", "Namespace", "Datacenter")
                            : new TextTable())
                    .add("Job ID", "JobID")
                    .add("Address", it -> text(it, "Address") + ":" + text(it, "Port"))
                    .keys("Tags", "Health")
                    .add("Node ID", it -> printer.id(it.path("NodeID")))
                    .add("Alloc ID", it -> printer.id(it.path("AllocID")));
            return pagination.list(context, ApiPath.of("service/{}", name).with("all", true), table);
        }
    }

    @Command(name = "delete", description = "Remove one instance from the catalogue.")
    static final class DeleteService extends ApiCommand {
        @Parameters(paramLabel = "SERVICE", description = "The service's name.", index = "0")
        private String name = "";

        @Parameters(
                paramLabel = "ID",
                description = "The instance's ID, which `service info -verbose` shows.",
                index = "1")
        private String id = "";

        @Override
        protected int run(CommandContext context) {
            return context.showDone(context.client().delete(ApiPath.of("service/{}/{}", name, id)), "Deleted " + id);
        }
    }
}
