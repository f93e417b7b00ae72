package dev.steppe.cli.quota;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A quota, with what each of its regions says is used of it.
 *
 * @param usages by region
 * @param errors why a region gave no answer, by region
 */
public record QuotaUsageReport(JsonNode quota, ObjectNode usages, ObjectNode errors) {
    private static final List<Resource> RESOURCES = List.of(
            new Resource("CPU (MHz)", "/RegionLimit/CPU", true),
            new Resource("Cores", "/RegionLimit/Cores", false),
            new Resource("Memory (MB)", "/RegionLimit/MemoryMB", true),
            new Resource("Memory max (MB)", "/RegionLimit/MemoryMaxMB", false),
            new Resource("Disk (MB)", "/RegionLimit/DiskMB", false),
            new Resource("Network (Mbit/s)", "/RegionLimit/Networks/0/MBits", false),
            new Resource("Variables (MiB)", "/VariablesLimit", false));

    private record Resource(String label, String path, boolean shownIfUnlimited) {}

    public static QuotaUsageReport fetch(CommandContext context, JsonNode quota) {
        QuotaUsageReport report = new QuotaUsageReport(quota, Json.object(), Json.object());
        for (JsonNode limit : quota.path("Limits")) {
            String region = text(limit, "Region");
            try {
                report.usages.set(
                        region,
                        context.inRegion(region).client().get(ApiPath.of("quota/usage/{}", text(quota, "Name"))));
            } catch (ApiRequestException e) {
                report.errors.put(region, e.getMessage());
            }
        }
        return report;
    }

    static List<String> regions(CommandContext context) {
        return context.client()
                .get(ApiPath.of("regions"))
                .valueStream()
                .map(it -> it.asString(""))
                .toList();
    }

    public void print(CommandContext context) {
        List<JsonNode> rows = new ArrayList<>();
        for (JsonNode limit : quota.path("Limits")) {
            String region = text(limit, "Region");
            JsonNode used = usages.path(region).path("Used").path(text(limit, "Hash"));
            for (Resource resource : RESOURCES) {
                long most = limit.at(resource.path).asLong(0);
                if (most != 0 || resource.shownIfUnlimited) {
                    rows.add(row(region, resource.label, used.at(resource.path))
                            .put("Limit", most == 0 ? "no limit" : String.valueOf(Math.max(0, most))));
                }
            }
            JsonNode devices = limit.at("/RegionLimit/Devices");
            for (int at = 0; at < devices.size(); at++) {
                JsonNode count = used.at("/RegionLimit/Devices/" + at + "/Count");
                rows.add(row(region, "Device " + text(devices.path(at), "Name"), count)
                        .put("Limit", Math.max(0, devices.path(at).path("Count").asLong(0))));
            }
        }
        context.printer().section("Quota Limits", new TextTable().keys("Region", "Resource", "Used", "Limit"), rows);
        errors.forEachEntry((region, why) ->
                context.warn("The usage in region " + Problems.quote(region) + " is unknown: " + why.asString("")));
    }

    JsonNode toJson() {
        return Json.object().set("Spec", quota).set("UsageLookupErrors", errors).set("Usages", usages);
    }

    private static ObjectNode row(String region, String resource, JsonNode used) {
        return Json.object().put("Region", region).put("Resource", resource).put("Used", used.asString(""));
    }
}
