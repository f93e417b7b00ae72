package dev.steppe.model.allocation;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that an agent knows about an allocation. Each report replaces the one before. */
@Withers
public record AllocationReport(
        ClientStatus status,
        String description,
        Map<String, TaskState> taskStates,
        @Nullable Health health,
        @SinceFeatureVersion(2) String networkAddress)
        implements AllocationReportBuilder.With {
    public AllocationReport(
            ClientStatus status, String description, Map<String, TaskState> taskStates, @Nullable Health health) {
        this(status, description, taskStates, health, "");
    }

    public static final AllocationReport NONE = new AllocationReport(ClientStatus.PENDING, "", Map.of(), null);
}
