package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.store.state.ClusterState;
import java.util.function.BiFunction;

/**
 * A backup that is to be restored.
 *
 * @param index the index at which the backup was taken
 * @param replacing makes the new state from the one that it replaces and the index that it must have
 */
public record RestoreRequest(long index, BiFunction<ClusterState, Long, ClusterState> replacing) {
    /** Skips past any index that a lost leader may have handed out without any surviving member having seen it. */
    public static final long INDEX_GAP = 1_000_000;
}
