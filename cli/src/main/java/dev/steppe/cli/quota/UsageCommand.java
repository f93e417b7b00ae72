package dev.steppe.cli.quota;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import tools.jackson.databind.JsonNode;

@Command(name = "usage", description = "Show what each namespace reserves, and what it really uses.")
public final class UsageCommand extends ApiCommand {

    @Override
    protected int run(CommandContext context) {
        JsonNode namespaces = context.client().get(ApiPath.of("steppe/usage"));
        TextTable table = new TextTable()
                .keys("Namespace", "Quota")
                .add("Allocs", "Allocations")
                .add("CPU Reserved", it -> it.at("/Reserved/CPU").asLong(0) + " MHz")
                .add("CPU Used", it -> used(it, "CPU", "MHz"))
                .add("Memory Reserved", it -> it.at("/Reserved/MemoryMB").asLong(0) + " MB")
                .add("Memory Used", it -> used(it, "MemoryMB", "MB"))
                .add(
                        "Devices",
                        it -> it.at("/Reserved/Devices")
                                .propertyStream()
                                .map(device -> device.getValue().asLong(0) + " " + device.getKey())
                                .collect(Collectors.joining(", ")));
        return context.show(namespaces, () -> {
            context.printer().table(table, JsonTableRows.of(namespaces));
            long unmeasured =
                    namespaces.valueStream().mapToLong(UsageCommand::unmeasured).sum();
            if (unmeasured > 0) {
                context.printer()
                        .line("\nThe use leaves out %d allocation%s that no node has measured lately."
                                .formatted(unmeasured, unmeasured == 1 ? "" : "s"));
            }
        });
    }

    /** A share of the reservation would mislead while some of it is not measured. */
    private static String used(JsonNode namespace, String resource, String unit) {
        long used = namespace.path("Used").path(resource).asLong(0);
        long reserved = namespace.path("Reserved").path(resource).asLong(0);
        if (namespace.at("/Used/Allocations").asLong(0) == 0) {
            return "";
        }
        return used + " " + unit
                + (unmeasured(namespace) > 0 || reserved == 0 ? "" : " (" + Math.round(100.0 * used / reserved) + "%)");
    }

    private static long unmeasured(JsonNode namespace) {
        return Math.max(
                0,
                namespace.path("Allocations").asLong(0)
                        - namespace.at("/Used/Allocations").asLong(0));
    }
}
