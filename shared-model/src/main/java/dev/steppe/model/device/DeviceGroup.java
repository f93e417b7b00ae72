package dev.steppe.model.device;

import dev.steppe.model.node.Amount;
import java.util.List;
import java.util.Map;

/** A node's devices that are alike. {@code name} is their model. */
public record DeviceGroup(
        String vendor,
        String type,
        String name,
        List<DeviceInstance> instances,
        Map<String, DeviceAttribute> attributes) {

    /** @param shares how many tasks may use it at once */
    public record DeviceInstance(String id, boolean healthy, String healthDescription, int shares) {}

    /**
     * The name under which an {@link Amount} counts a device's shares. It leaves out the model, which a new driver may
     * spell differently.
     */
    public static String resourceName(String vendor, String type, String id) {
        return vendor + "/" + type + "[" + id + "]";
    }

    /** The {@code VENDOR/TYPE} that a {@link #resourceName} begins with. */
    public static String kindOf(String resourceName) {
        return resourceName.split("\\[", 2)[0];
    }

    public String resourceName(DeviceInstance instance) {
        return resourceName(vendor, type, instance.id());
    }
}
