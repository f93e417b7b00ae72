package dev.steppe.model.protocol;

import java.util.Map;

/**
 * The answer to {@code GET /internal/v1/node/{id}/watch?index=&wait=}, which blocks until the scheduler changes one
 * of the node's allocations after {@code index}. An allocation that is missing has been collected.
 *
 * @param index of the state that was read, to pass to the next watch and to the pull
 * @param allocations each allocation's {@code AllocModifyIndex}, by ID
 * @param featureVersion as in {@link NodeSession}, so that an agent knows of a raise before it pulls a job that needs it
 */
public record NodeAllocations(String incarnation, long index, Map<String, Long> allocations, int featureVersion) {
    public NodeAllocations(String incarnation, long index, Map<String, Long> allocations) {
        this(incarnation, index, allocations, 0);
    }
}
