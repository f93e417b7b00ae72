package dev.steppe.model.node;

import java.time.Instant;
import java.util.Map;

/** How a node's latest drain went. */
public record DrainRecord(
        Status status, Instant startedAt, Instant updatedAt, String accessorId, Map<String, String> meta) {
    public enum Status {
        DRAINING,
        COMPLETE,
        CANCELED
    }
}
