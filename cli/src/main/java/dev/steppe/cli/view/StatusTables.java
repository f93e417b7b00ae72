package dev.steppe.cli.view;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The tables of allocations, task events and deployments. */
public final class StatusTables {
    private StatusTables() {}

    public static TextTable allocations(TerminalPrinter printer) {
        return new TextTable()
                .add("ID", it -> printer.id(it.path("ID")))
                .add("Name", "Name")
                .add("Node", "NodeName")
                .add(
                        "Version",
                        it -> (it.has("JobVersion") ? it.get("JobVersion") : it.at("/Job/Version")).asString(""))
                .add("Desired", "DesiredStatus")
                .add("Status", "ClientStatus")
                .add("Created", it -> printer.time(it.path("CreateTime")))
                .add("Modified", it -> printer.time(it.path("ModifyTime")));
    }

    public static TextTable evaluations(TerminalPrinter printer) {
        return new TextTable()
                .add("ID", it -> printer.id(it.path("ID")))
                .keys("Priority")
                .add("Triggered By", "TriggeredBy")
                .keys("Status")
                .add("Created", it -> printer.time(it.path("CreateTime")));
    }

    public static TextTable checks() {
        return new TextTable().keys("Service", "Check", "Status", "Output");
    }

    public static TextTable taskEvents(TerminalPrinter printer) {
        return new TextTable()
                .add("Time", it -> printer.time(it.path("Time")))
                .add("Type", "Type")
                .add("Description", StatusTables::message);
    }

    public static String message(JsonNode event) {
        return text(event, "DisplayMessage").isEmpty() ? text(event, "Message") : text(event, "DisplayMessage");
    }

    public static TextTable deploymentFields(TerminalPrinter printer) {
        return new TextTable()
                .add("ID", it -> printer.id(it.path("ID")))
                .add("Job ID", "JobID")
                .add("Job Version", "JobVersion")
                .add("Status", "Status")
                .add("Description", "StatusDescription");
    }

    public static void deployment(TerminalPrinter printer, JsonNode deployment) {
        printer.fields(deploymentFields(printer), deployment);
        List<JsonNode> groups = JsonTableRows.named(deployment.path("TaskGroups"));
        TextTable table = new TextTable().add("Task Group", "Name").add("Desired", "DesiredTotal");
        if (groups.stream().anyMatch(it -> it.path("DesiredCanaries").asInt(0) > 0)) {
            table.add("Canaries", "DesiredCanaries").keys("Promoted");
        }
        table.add("Placed", "PlacedAllocs")
                .add("Healthy", "HealthyAllocs")
                .add("Unhealthy", "UnhealthyAllocs")
                .add("Auto Revert", "AutoRevert");
        if (text(deployment, "Status").equals("running")) {
            table.add("Progress Deadline", it -> printer.time(it.path("RequireProgressBy")));
        }
        printer.section("Deployed", table, groups);
    }

    /** A node's group of devices, or a task's, as a job would name it. */
    public static String deviceName(JsonNode devices) {
        return Stream.of("Vendor", "Type", "Name")
                .map(key -> devices.path(key).asString(""))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("/"));
    }
}
