package dev.steppe.model.device;

import java.util.List;
import java.util.stream.Stream;

/** The devices of one model that a task was given. It holds one share of each. */
public record DeviceGrant(String vendor, String type, String name, List<String> deviceIds) {
    /** Each device's {@link DeviceGroup#resourceName}. */
    public Stream<String> resourceNames() {
        return deviceIds.stream().map(id -> DeviceGroup.resourceName(vendor, type, id));
    }
}
