package dev.steppe.agent.discovery.external;

import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.model.Withers;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * A check that was registered with the agent, and its state.
 *
 * @param serviceId empty for a check of the whole node
 * @param probe its {@code interval} is the TTL of a TTL check
 * @param deregisterAfter how long it may be critical before its service is removed; zero for ever
 */
@Withers
public record ExternalCheck(
        CheckStatus state, String serviceId, ServiceCheck probe, ServiceAddress endpoint, Duration deregisterAfter)
        implements ExternalCheckBuilder.With {
    public static final String TTL = "ttl";
    static final String MAINTENANCE = "maintenance";

    /** A check of this type with nothing else set. */
    public static ServiceCheck probeOf(String type) {
        return new ServiceCheck(
                "",
                type,
                "",
                "",
                Duration.ZERO,
                Duration.ZERO,
                "",
                "",
                "",
                Map.of(),
                "",
                "",
                false,
                "",
                List.of(),
                "",
                "",
                false,
                false,
                "",
                0,
                0,
                null,
                Service.OnUpdate.IGNORE);
    }

    /** Critical for as long as it is there. */
    public static ExternalCheck maintenance(String id, String name, String serviceId, String reason) {
        CheckStatus state = new CheckStatus(id, name, MAINTENANCE, ServiceHealth.CRITICAL, reason, "");
        return new ExternalCheck(state, serviceId, probeOf(MAINTENANCE), new ServiceAddress("", 0), Duration.ZERO);
    }

    public String id() {
        return state.id();
    }
}
