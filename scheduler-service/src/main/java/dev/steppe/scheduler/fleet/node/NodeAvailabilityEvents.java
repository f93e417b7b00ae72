package dev.steppe.scheduler.fleet.node;

import dev.steppe.model.Refusal;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Node;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells operators when an agent stops or starts taking new work of its own accord, or a driver's or a device's health changes. */
public final class NodeAvailabilityEvents {
    static final String DRIVER_DETAIL = "driver";

    private NodeAvailabilityEvents() {}

    /** The node, with an event for each driver that has become healthy or unhealthy since {@code before}. */
    public static Node withDriverEvents(Node before, Node node, Instant now) {
        Node noted = node;
        for (Map.Entry<String, Node.Driver> driver : node.drivers().entrySet()) {
            Node.Driver was = before.drivers().get(driver.getKey());
            if (was != null && was.healthy() != driver.getValue().healthy()) {
                String message =
                        "Driver " + driver.getKey() + ": " + driver.getValue().healthDescription();
                noted = noted.noting(new Node.Event("Driver", message, Map.of(DRIVER_DETAIL, driver.getKey()), now));
            }
        }
        return noted;
    }

    /** The node, with an event for each device that has become healthy or unhealthy since {@code before}. */
    public static Node withDeviceEvents(Node before, Node node, Instant now) {
        Map<String, Boolean> wasHealthy = new HashMap<>();
        for (DeviceGroup group : before.nodeResources().devices()) {
            group.instances().forEach(it -> wasHealthy.put(group.resourceName(it), it.healthy()));
        }
        Node noted = node;
        for (DeviceGroup group : node.nodeResources().devices()) {
            for (DeviceGroup.DeviceInstance it : group.instances()) {
                String name = group.resourceName(it);
                if (wasHealthy.getOrDefault(name, true) != it.healthy()) {
                    noted = noted.noting(
                            "Device", name + ": " + (it.healthy() ? "Healthy" : it.healthDescription()), now);
                }
            }
        }
        return noted;
    }

    /** The node, with an event added if its agent's reason for taking no work has changed since {@code before}. */
    public static Node withEventIfChanged(@Nullable Node before, Node node, Instant now) {
        String was = before == null ? "" : before.unavailableReason();
        String reason = node.unavailableReason();
        if (reason.equals(was)) {
            return node;
        }
        String message = reason.isEmpty() ? "Node has recovered from: " + was : "Node takes no new work: " + reason;
        return node.noting("Agent", message, now);
    }

    /** Refuses to make a node eligible while its agent declines new work, since that would have no effect. */
    public static void requireAvailable(Node node) {
        if (!node.unavailableReason().isEmpty()) {
            throw Refusal.conflict("the node takes no new work: " + node.unavailableReason()
                    + "; it recovers by itself once that has passed");
        }
    }
}
