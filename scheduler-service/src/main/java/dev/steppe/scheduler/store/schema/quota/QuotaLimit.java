package dev.steppe.scheduler.store.schema.quota;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A quota's limits in one region. For each number but a device's count, 0 means no limit and a negative one allows none.
 *
 * @param variablesLimit in MiB
 * @param hash of the rest, by which clients match a limit with its usage
 */
@Withers
public record QuotaLimit(String region, RegionLimit regionLimit, long variablesLimit, String hash)
        implements QuotaLimitBuilder.With {
    public static final long MIB = 1 << 20;

    @JsonTypeName("QuotaResources")
    public record RegionLimit(
            long cpu,
            long cores,
            long memoryMb,
            long memoryMaxMb,
            long diskMb,
            List<NetworkLimit> networks,
            List<DeviceLimit> devices) {}

    @JsonTypeName("QuotaNetwork")
    public record NetworkLimit(@JsonProperty("MBits") long megabits) {}

    /** @param name as in a job's {@code device} block */
    @JsonTypeName("QuotaDevice")
    public record DeviceLimit(String name, long count) {}

    /** The most that may be used of each limited resource, by its name in a {@link QuotaCharge}. */
    public Map<String, Long> ceilings() {
        Map<String, Long> ceilings = new LinkedHashMap<>();
        ceilings.put(QuotaCharge.CPU, regionLimit.cpu);
        ceilings.put(QuotaCharge.CORES, regionLimit.cores);
        ceilings.put(QuotaCharge.MEMORY, regionLimit.memoryMb);
        ceilings.put(QuotaCharge.MEMORY_MAX, regionLimit.memoryMaxMb);
        ceilings.put(QuotaCharge.DISK, regionLimit.diskMb);
        regionLimit.networks.forEach(it -> ceilings.put(QuotaCharge.NETWORK, it.megabits));
        ceilings.put(QuotaCharge.VARIABLES, variablesLimit * MIB);
        ceilings.values().removeIf(it -> it == 0);
        regionLimit.devices.forEach(it -> ceilings.put(QuotaCharge.device(it.name), it.count));
        ceilings.replaceAll((_, most) -> Math.max(0, most));
        return ceilings;
    }

    /** The same shape, holding {@code amounts} in place of the limits. */
    public QuotaLimit holding(QuotaCharge amounts) {
        return new QuotaLimit(
                region,
                new RegionLimit(
                        amounts.of(QuotaCharge.CPU),
                        amounts.of(QuotaCharge.CORES),
                        amounts.of(QuotaCharge.MEMORY),
                        amounts.of(QuotaCharge.MEMORY_MAX),
                        amounts.of(QuotaCharge.DISK),
                        regionLimit.networks.stream()
                                .map(_ -> new NetworkLimit(amounts.of(QuotaCharge.NETWORK)))
                                .toList(),
                        regionLimit.devices.stream()
                                .map(it -> new DeviceLimit(it.name, amounts.of(QuotaCharge.device(it.name))))
                                .toList()),
                Math.ceilDiv(amounts.of(QuotaCharge.VARIABLES), MIB),
                hash);
    }
}
