package dev.steppe.cli.node;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.view.StatusTables;
import dev.steppe.model.Durations;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "status", description = "List the nodes, or show one with its resources and allocations.")
final class NodeStatusCommand extends ApiCommand {
    private static final long MEBIBYTE = 1024 * 1024;

    @Parameters(arity = "0..1", paramLabel = "NODE", description = "A node's name, its ID, or the start of its ID.")
    private @Nullable String id;

    @Option(names = "-short", description = "Show only the node's own fields.")
    private boolean brief;

    @Option(names = "-stats", description = "Show what the host is using now.")
    private boolean stats;

    @Option(names = "-allocs", description = "In the list, count each node's running allocations.")
    private boolean countAllocations;

    @Option(names = "-os", description = "In the list, show each node's operating system.")
    private boolean os;

    @Option(names = "-quiet", description = "List only IDs.")
    private boolean quiet;

    @Mixin
    private PaginationOptions pagination = new PaginationOptions();

    @Override
    protected int run(CommandContext context) {
        if (id == null) {
            return pagination.list(context, ApiPath.of("nodes").with("os", os), nodes -> list(context, nodes));
        }
        JsonNode node = context.resolver().node(id);
        return context.show(node, () -> {
            context.printer().fields(fields(UnaryOperator.identity()).add("Drivers", NodeStatusCommand::drivers), node);
            if (!brief) {
                printDetails(context, node);
            }
        });
    }

    private void list(CommandContext context, List<JsonNode> nodes) {
        if (quiet) {
            nodes.forEach(node -> context.printer().line(text(node, "ID")));
            return;
        }
        TextTable table = fields(context.printer()::id);
        if (os) {
            table.add("OS", "Attributes/os.name");
        }
        if (countAllocations) {
            table.add(
                    "Running Allocs",
                    node -> String.valueOf(allocations(context, node).stream()
                            .filter(it -> text(it, "ClientStatus").equals("running"))
                            .count()));
        }
        context.printer().table(table, nodes);
    }

    private static TextTable fields(UnaryOperator<String> shorten) {
        return new TextTable()
                .add("ID", it -> shorten.apply(text(it, "ID")))
                .keys("Name")
                .add("Node Pool", "NodePool")
                .add("DC", "Datacenter")
                .add("Class", "NodeClass")
                .keys("Drain")
                .add("Eligibility", "SchedulingEligibility")
                .keys("Status");
    }

    private static String drivers(JsonNode node) {
        return JsonTableRows.named(node.path("Drivers")).stream()
                .filter(driver -> driver.path("Detected").asBoolean(false))
                .map(driver -> text(driver, "Name") + (driver.path("Healthy").asBoolean(false) ? "" : " (unhealthy)"))
                .collect(Collectors.joining(", "));
    }

    private void printDetails(CommandContext context, JsonNode node) {
        TerminalPrinter printer = context.printer();
        List<JsonNode> allocations = allocations(context, node);
        List<JsonNode> live = allocations.stream().filter(DrainMonitor::isLive).toList();
        printer.section(
                "Allocated Resources",
                new TextTable()
                        .add("CPU", _ -> share(node, live, "/Cpu/CpuShares") + " MHz")
                        .add("Memory", _ -> share(node, live, "/Memory/MemoryMB") + " MiB"),
                List.of(node));
        List<JsonNode> devices = devices(node);
        if (!devices.isEmpty()) {
            printer.section(
                    "Devices",
                    new TextTable()
                            .keys("Device", "ID")
                            .add(
                                    "Shares Used",
                                    it -> sharesUsed(it, live) + "/"
                                            + it.path("Shares").asLong(1))
                            .add(
                                    "Health",
                                    it -> it.path("Healthy").asBoolean(false)
                                            ? "healthy"
                                            : text(it, "HealthDescription")),
                    devices);
            if (printer.verbose()) {
                node.at("/NodeResources/Devices").forEach(group -> printDeviceAttributes(printer, group));
            }
        }
        if (stats) {
            printer.section(
                    "Host Usage",
                    usage(),
                    List.of(context.client().get(ApiPath.of("client/stats").with("node_id", text(node, "ID")))));
        }
        printer.section(
                "Node Events",
                new TextTable()
                        .add("Time", it -> printer.time(it.path("Timestamp")))
                        .keys("Subsystem", "Message"),
                JsonTableRows.of(node.path("Events")).reversed());
        printer.section("Allocations", StatusTables.allocations(printer), allocations);
        for (String key : printer.verbose() ? List.of("Attributes", "Meta") : List.<String>of()) {
            printer.heading(key);
            printer.entries(node.path(key));
        }
    }

    private static List<JsonNode> devices(JsonNode node) {
        List<JsonNode> rows = new ArrayList<>();
        for (JsonNode group : node.at("/NodeResources/Devices")) {
            for (JsonNode instance : group.path("Instances")) {
                rows.add(((ObjectNode) instance.deepCopy())
                        .put("Device", StatusTables.deviceName(group))
                        .put("Vendor", text(group, "Vendor"))
                        .put("Type", text(group, "Type")));
            }
        }
        return rows;
    }

    private static long sharesUsed(JsonNode device, List<JsonNode> allocations) {
        String name = DeviceGroup.resourceName(text(device, "Vendor"), text(device, "Type"), text(device, "ID"));
        return allocations.stream()
                .mapToLong(it -> it.at("/AllocatedResources/Shared/DeviceShares")
                        .path(name)
                        .asLong(0))
                .sum();
    }

    private static void printDeviceAttributes(TerminalPrinter printer, JsonNode group) {
        ObjectNode shown = Json.object();
        for (Map.Entry<String, JsonNode> attribute : group.path("Attributes").properties()) {
            shown.put(
                    attribute.getKey(),
                    Json.MAPPER
                            .treeToValue(attribute.getValue(), DeviceAttribute.class)
                            .text());
        }
        printer.heading("Attributes of " + StatusTables.deviceName(group));
        printer.entries(shown);
    }

    private static TextTable usage() {
        return new TextTable()
                .add("CPU", it -> Math.round(it.path("CPUTicksConsumed").asDouble(0)) + " MHz")
                .add(
                        "Memory",
                        it -> "%d/%d MiB"
                                .formatted(
                                        it.at("/Memory/Used").asLong(0) / MEBIBYTE,
                                        it.at("/Memory/Total").asLong(0) / MEBIBYTE))
                .add(
                        "Uptime",
                        it -> Durations.format(
                                Duration.ofSeconds(it.path("Uptime").asLong(0))));
    }

    private static String share(JsonNode node, List<JsonNode> allocations, String resource) {
        long used = allocations.stream()
                .flatMap(it -> it.at("/AllocatedResources/Tasks").valueStream())
                .mapToLong(task -> task.at(resource).asLong(0))
                .sum();
        long offered = node.at("/NodeResources" + resource).asLong(0)
                - node.at("/ReservedResources" + resource).asLong(0);
        return used + "/" + offered;
    }

    private static List<JsonNode> allocations(CommandContext context, JsonNode node) {
        return JsonTableRows.newestFirst(context.client().get(ApiPath.to("node/{}/allocations", node)));
    }
}
