package dev.steppe.scheduler.store.journal;

import java.util.List;

/**
 * Processes that can stand in for one another.
 *
 * @param needed how many must be healthy for the cluster to keep taking writes
 * @param lost the addresses of the unhealthy ones, as far as they are known
 */
public record RedundantGroup(Kind kind, int expected, int healthy, int needed, List<String> lost) {
    public enum Kind {
        SERVERS("servers"),
        SCHEDULERS("schedulers"),
        REDIS("Redis servers"),
        SENTINELS("Sentinels");

        private final String plural;

        Kind(String plural) {
            this.plural = plural;
        }
    }

    public int failureTolerance() {
        return Math.max(0, healthy - needed);
    }

    public boolean isWhole() {
        return healthy >= expected;
    }

    public String describe() {
        return "%d of %d %s are healthy%s, %s"
                .formatted(
                        healthy,
                        expected,
                        kind.plural,
                        lost.isEmpty() ? "" : " (lost: " + String.join(", ", lost) + ")",
                        healthy < needed
                                ? "which is too few"
                                : failureTolerance() == 0
                                        ? "so none may fail"
                                        : "so " + failureTolerance() + " may fail");
    }
}
