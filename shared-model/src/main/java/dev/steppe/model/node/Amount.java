package dev.steppe.model.node;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * A quantity of each resource: CPU in MHz, memory, disk, and any number of others.
 *
 * @param named the other resources by name, such as the shares of one device; none is zero
 */
public record Amount(
        long cpu,
        long memoryMb,
        long diskMb,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        Map<String, Long> named) {
    public static final Amount ZERO = new Amount(0, 0, 0);

    public Amount(long cpu, long memoryMb, long diskMb) {
        this(cpu, memoryMb, diskMb, Map.of());
    }

    public static Amount ofNamed(Map<String, Long> named) {
        return new Amount(0, 0, 0, merged(Map.of(), named, 1));
    }

    public long of(String name) {
        return named.getOrDefault(name, 0L);
    }

    public Amount plus(Amount other) {
        return new Amount(
                cpu + other.cpu, memoryMb + other.memoryMb, diskMb + other.diskMb, merged(named, other.named, 1));
    }

    public Amount minus(Amount other) {
        return new Amount(
                cpu - other.cpu, memoryMb - other.memoryMb, diskMb - other.diskMb, merged(named, other.named, -1));
    }

    public boolean fitsIn(Amount room) {
        return cpu <= room.cpu
                && memoryMb <= room.memoryMb
                && diskMb <= room.diskMb
                && (named.isEmpty() || named.keySet().stream().allMatch(name -> of(name) <= room.of(name)));
    }

    /** Work that has no named resource shares the map, and so pays nothing for those of others. */
    private static Map<String, Long> merged(Map<String, Long> base, Map<String, Long> change, int sign) {
        if (change.isEmpty()) {
            return base;
        }
        Map<String, Long> sum = new TreeMap<>(base);
        change.forEach((name, quantity) -> sum.merge(name, sign * quantity, Long::sum));
        sum.values().removeIf(quantity -> quantity == 0);
        return sum.isEmpty() ? Map.of() : Collections.unmodifiableMap(sum);
    }
}
