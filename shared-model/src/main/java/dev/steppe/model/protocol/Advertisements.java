package dev.steppe.model.protocol;

import dev.steppe.model.catalog.ServiceHealth;
import java.util.List;
import java.util.Map;

/** {@code POST /internal/v1/node/{id}/services}: all that these groups and tasks now offer to the catalogue. */
public record Advertisements(List<Offer> offers) {
    /** {@code task} is empty for the group's own services. With no entries, all of them leave the catalogue. */
    public record Offer(String allocationId, String task, List<Entry> entries) {}

    public record Entry(
            String name,
            String portLabel,
            String address,
            int port,
            List<String> tags,
            Map<String, String> meta,
            ServiceHealth health) {}
}
