package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue.ValueCount;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a node's affinity and spread score is computed from. It stays valid as the plan grows, so scoring the node again
 * looks nothing up.
 *
 * @param spreadCounts one for each spread, and null where the node lacks its attribute
 */
public record ScoreInputs(Node node, double affinity, List<@Nullable ValueCount> spreadCounts) {}
