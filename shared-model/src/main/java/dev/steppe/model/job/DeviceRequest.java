package dev.steppe.model.job;

import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.json.Default;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A task's {@code device} block.
 *
 * @param name {@code TYPE}, {@code VENDOR/TYPE} or {@code VENDOR/TYPE/MODEL}
 */
public record DeviceRequest(
        String name, @Default("1") int count, List<Constraint> constraints, List<Affinity> affinities) {

    /** Whether a name of this form stands for such a device. */
    public static boolean names(String name, String vendor, String type, String model) {
        return name.equals(type) || name.equals(vendor + "/" + type) || name.equals(vendor + "/" + type + "/" + model);
    }

    public boolean names(DeviceGroup group) {
        return names(name, group.vendor(), group.type(), group.name());
    }

    public DeviceRequest withCount(int changed) {
        return new DeviceRequest(name, changed, constraints, affinities);
    }

    /** As a failed placement names it. */
    @Override
    public String toString() {
        return count + " of " + name
                + (constraints.isEmpty()
                        ? ""
                        : constraints.stream()
                                .map(rule -> rule.toString().strip())
                                .collect(Collectors.joining(" and ", " with ", "")));
    }
}
