package dev.steppe.model.protocol;

import dev.steppe.model.Withers;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Service;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code POST /internal/v1/node/{id}/services}: all that these groups and tasks now offer to the catalogue. */
public record Advertisements(List<Offer> offers) {
    /** {@code task} is empty for the group's own services. With no entries, all of them leave the catalogue. */
    public record Offer(String allocationId, String task, List<Entry> entries) {}

    /** An agent of the first release sends no {@code provider} and no {@code checks}. */
    @Withers
    public record Entry(
            String name,
            String portLabel,
            String address,
            int port,
            List<String> tags,
            Map<String, String> meta,
            ServiceHealth health,
            Service.@Nullable Provider provider,
            List<CheckStatus> checks)
            implements AdvertisementsEntryBuilder.With {

        /** The instance's ID in the catalogue. {@code task} is empty for a service of the group. */
        public String instanceId(String allocationId, String group, String task) {
            return String.join(
                    "-", "_nomad-task", allocationId, task.isEmpty() ? "group-" + group : task, name, portLabel);
        }
    }
}
