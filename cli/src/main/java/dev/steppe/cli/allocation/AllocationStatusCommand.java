package dev.steppe.cli.allocation;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.view.StatusTables;
import dev.steppe.model.Problems;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "status", description = "Show an allocation with its tasks and their events, or list all.")
final class AllocationStatusCommand extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private @Nullable String id;

    @Option(names = "-short", description = "Show only each task's last event.")
    private boolean brief;

    @Mixin
    private PaginationOptions pagination = new PaginationOptions();

    @Override
    protected int run(CommandContext context) {
        TerminalPrinter printer = context.printer();
        if (id == null) {
            return pagination.list(
                    context, ApiPath.of("allocations"), all -> printer.table(StatusTables.allocations(printer), all));
        }
        JsonNode allocation = context.resolver().allocation(id);
        return context.show(allocation, () -> {
            printer.fields(fields(printer), allocation);
            printer.section(
                    "Ports",
                    new TextTable()
                            .keys("Label")
                            .add("Address", it -> text(it, "HostIP") + ":" + text(it, "Value"))
                            .keys("To"),
                    JsonTableRows.of(allocation.at("/AllocatedResources/Shared/Ports")));
            showChecks(context, allocation);
            JsonTableRows.named(allocation.path("TaskStates")).forEach(task -> task(printer, allocation, task));
            if (printer.verbose()) {
                printer.section(
                        "Placement Scores",
                        new TextTable()
                                .add("Node", "NodeID")
                                .add("Score", "NormScore")
                                .add("Parts", it -> it.path("Scores").toString()),
                        JsonTableRows.of(allocation.at("/Metrics/ScoreMetaData")));
            }
        });
    }

    private static TextTable fields(TerminalPrinter printer) {
        return new TextTable()
                .keys("ID", "Name", "Namespace")
                .add("Job ID", "JobID")
                .add("Job Version", "Job/Version")
                .add("Node", it -> text(it, "NodeName") + " (" + printer.id(it.path("NodeID")) + ")")
                .add("Client Status", "ClientStatus")
                .add("Client Description", "ClientDescription")
                .add("Desired Status", "DesiredStatus")
                .add("Desired Description", "DesiredDescription")
                .add("Deployment ID", it -> printer.id(it.path("DeploymentID")))
                .add("Healthy", "DeploymentStatus/Healthy")
                .add("Canary", it -> it.at("/DeploymentStatus/Canary").asBoolean(false) ? "true" : "")
                .add("Replaces", it -> printer.id(it.path("PreviousAllocation")))
                .add("Replaced By", it -> printer.id(it.path("NextAllocation")))
                .add("Created", it -> printer.time(it.path("CreateTime")))
                .add("Modified", it -> printer.time(it.path("ModifyTime")));
    }

    /** Only the node has check results. If the node is unreachable, this warns and the rest is still shown. */
    private void showChecks(CommandContext context, JsonNode allocation) {
        boolean hasChecks = allocation.path("Job").findValues("Checks").stream().anyMatch(it -> !it.isEmpty());
        if (brief || !hasChecks || !text(allocation, "ClientStatus").equals("running")) {
            return;
        }
        try {
            context.printer()
                    .section(
                            "Checks",
                            StatusTables.checks(),
                            JsonTableRows.of(
                                    context.client().get(ApiPath.to("client/allocation/{}/checks", allocation))));
        } catch (ApiRequestException error) {
            context.warn("The checks cannot be read: " + error.getMessage());
        }
    }

    private void task(TerminalPrinter printer, JsonNode allocation, JsonNode task) {
        JsonNode resources = allocation.at("/AllocatedResources/Tasks").path(text(task, "Name"));
        printer.heading("Task %s is %s%s"
                .formatted(
                        Problems.quote(text(task, "Name")),
                        text(task, "State"),
                        task.path("Failed").asBoolean(false) ? " (failed)" : ""));
        if (!brief) {
            printer.fields(
                    new TextTable()
                            .add("CPU", _ -> resources.at("/Cpu/CpuShares").asLong(0) + " MHz")
                            .add("Memory", _ -> resources.at("/Memory/MemoryMB").asLong(0) + " MiB")
                            .add("Started", it -> printer.time(it.path("StartedAt")))
                            .add("Finished", it -> printer.time(it.path("FinishedAt")))
                            .keys("Restarts"),
                    task);
            for (JsonNode devices : resources.path("Devices")) {
                devices.path("DeviceIDs")
                        .forEach(id -> printer.line(
                                "Device: " + StatusTables.deviceName(devices) + "[" + id.asString("") + "]"));
            }
            printer.line("");
        }
        List<JsonNode> events = JsonTableRows.of(task.path("Events")).reversed();
        printer.table(
                StatusTables.taskEvents(printer),
                events.stream().limit(brief ? 1 : events.size()).toList());
    }
}
