package dev.steppe.model.protocol;

import java.util.List;

/** {@code POST /internal/v1/node/{id}/pull}: these allocations, from a state no older than {@code minIndex}. */
public record Pull(List<String> ids, long minIndex) {
    public record Reply(List<Assignment> assignments) {}
}
