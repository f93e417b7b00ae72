package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.job.DeviceRequest;
import dev.steppe.scheduler.scheduling.place.NodeRejectionReasonLister;

/**
 * One thing that keeps an allocation off a node.
 *
 * @param rule one of {@link NodeRejectionReasonLister#rules}
 * @param lacking how much of a resource is missing, in its unit, out of {@code wanted}; else 0
 */
public record PlacementObstacle(ObstacleKind kind, String rule, long lacking, long wanted) {
    public enum ObstacleKind {
        POOL,
        DATACENTER,
        /** The node is down or draining. */
        STATUS,
        ELIGIBILITY,
        /** A system job already has an allocation on the node. */
        SERVED,
        /** A constraint, a driver, a volume or a network. */
        FILTER,
        DISTINCTNESS,
        RESOURCE,
        PORT
    }

    /** The rule of a shortage of devices, which is also the name of that resource in an explanation. */
    public static String ruleOf(DeviceRequest request) {
        return "device " + request.name();
    }

    public static PlacementObstacle of(ObstacleKind kind, String rule) {
        return new PlacementObstacle(kind, rule, 0, 0);
    }
}
