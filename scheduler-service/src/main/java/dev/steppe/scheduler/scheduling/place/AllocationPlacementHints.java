package dev.steppe.scheduler.scheduling.place;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is known of one allocation beyond its group.
 *
 * @param index the allocation's index within the group, which picks its {@code per_alloc} volumes
 * @param preferredNodeId the node that holds its sticky disk or that it is to move to, or empty
 * @param penalisedNodeIds the nodes where it failed before: used only when no other node has room
 * @param forbiddenNodeId the node that it is to take over from while the original still runs there, or empty
 */
public record AllocationPlacementHints(
        int index, String preferredNodeId, Set<String> penalisedNodeIds, String forbiddenNodeId) {
    public AllocationPlacementHints(int index, String preferredNodeId, Set<String> penalisedNodeIds) {
        this(index, preferredNodeId, penalisedNodeIds, "");
    }

    /** The nodes to try last, or never. */
    public Set<String> avoidedNodeIds() {
        return forbiddenNodeId.isEmpty()
                ? penalisedNodeIds
                : Stream.concat(penalisedNodeIds.stream(), Stream.of(forbiddenNodeId))
                        .collect(Collectors.toSet());
    }

    public static AllocationPlacementHints of(int index) {
        return new AllocationPlacementHints(index, "", Set.of());
    }
}
