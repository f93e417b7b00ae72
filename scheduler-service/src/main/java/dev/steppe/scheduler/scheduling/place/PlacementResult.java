package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.util.List;

/** The outcome of looking for one allocation's node. */
public sealed interface PlacementResult {
    PlacementMetrics metrics();

    /** @param preempted the allocations that the plan must evict to make the room */
    record NodeFound(String nodeId, Grant grant, PlacementMetrics metrics, List<Allocation> preempted)
            implements PlacementResult {}

    /** @param exhausted some node met every rule, and lacked only room, or the quota did */
    record NoNodeFound(PlacementMetrics metrics, boolean exhausted) implements PlacementResult {}
}
