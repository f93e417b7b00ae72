package dev.steppe.scheduler.state;

import java.util.List;
import java.util.Optional;

/** How each node proves itself. Kept apart from {@link Nodes}, so that no reply or event can carry it. */
public record NodeKeys(Rows<String, Row> rows) {
    public static final Table<String, Row> TABLE = new Table<>(
            "node-key", String.class, Row.class, Row::nodeId, Row::index, (row, before, index, now) -> row, List.of());

    /** A passive node sends no heartbeats. */
    public record Row(String nodeId, String secretHash, boolean passive, long index) {}

    public Optional<Row> find(String nodeId) {
        return rows.find(nodeId);
    }
}
