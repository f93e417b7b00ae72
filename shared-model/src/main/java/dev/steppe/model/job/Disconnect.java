package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a group's allocations while their node is silent.
 *
 * @param lostAfter as {@code max_client_disconnect}
 * @param stopOnClientAfter as {@code stop_after_client_disconnect}
 * @param replace whether another allocation may start while the original might still run
 * @param reconcile which one stays when the original comes back
 */
public record Disconnect(
        @Nullable Duration lostAfter,
        @Nullable Duration stopOnClientAfter,
        @Default("true") boolean replace,
        @Default("best_score") Reconcile reconcile) {

    public Disconnect {
        lostAfter = lostAfter == null || lostAfter.isZero() ? null : lostAfter; // typed clients send 0 for unset
    }

    public enum Reconcile {
        BEST_SCORE,
        KEEP_ORIGINAL,
        KEEP_REPLACEMENT,
        LONGEST_RUNNING
    }
}
