package dev.steppe.model.protocol;

import java.time.Duration;

/**
 * The answer to a registration and to {@code POST /internal/v1/node/{id}/heartbeat}.
 *
 * @param incarnation changes when the cluster is restored or starts from nothing
 * @param index of a state that holds all that was decided about this node; a watch below it is stale
 * @param ticketKey with which the agent checks the tickets of requests for its node
 * @param featureVersion the cluster's; 0 from a scheduler of the first release
 * @param eligibility the node's scheduling eligibility, as a label for its metrics; empty from an older scheduler
 * @param spreadHeartbeats the fleet is large, so heartbeats should go to any scheduler, and not all to the leader
 */
public record NodeSession(
        String incarnation,
        long index,
        String region,
        Duration heartbeatInterval,
        String ticketKey,
        int featureVersion,
        String eligibility,
        boolean spreadHeartbeats) {
    public NodeSession(String incarnation, long index, String region, Duration heartbeatInterval, String ticketKey) {
        this(incarnation, index, region, heartbeatInterval, ticketKey, 0, "", false);
    }

    /** Whether the scheduler has not taken the registration, and wants every allocation that the node holds. */
    public boolean asksToRejoin() {
        return ticketKey.isEmpty();
    }

    @Override
    public String toString() {
        return "NodeSession[" + incarnation + " at " + index + "]";
    }
}
