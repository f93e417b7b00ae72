package dev.steppe.model.allocation;

import dev.steppe.model.Withers;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that an agent knows about an allocation. Each report replaces the one before. */
@Withers
public record AllocationReport(
        ClientStatus status,
        String description,
        Map<String, TaskState> taskStates,
        @Nullable Health health) implements AllocationReportBuilder.With {

    public static final AllocationReport NONE = new AllocationReport(ClientStatus.PENDING, "", Map.of(), null);
}
