package dev.steppe.scheduler.store.journal.redis;

import dev.steppe.scheduler.store.journal.JournalRedundancy;
import dev.steppe.scheduler.store.journal.RedundantGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Works out what a Redis deployment can survive. */
final class RedisRedundancy {
    private RedisRedundancy() {}

    /** {@code sentinels} holds each one's answer to {@code SENTINEL MASTER}, which is empty for one that is lost. */
    static JournalRedundancy of(int healthyServers, Map<String, Map<String, String>> sentinels) {
        if (sentinels.isEmpty()) {
            // Nothing would promote a replica, so only the primary counts.
            return JournalRedundancy.NONE.with(
                    new RedundantGroup(RedundantGroup.Kind.REDIS, 1, Math.min(1, healthyServers), 1, List.of()));
        }
        List<String> lost = sentinels.entrySet().stream()
                .filter(it -> it.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .toList();
        int servers = Math.max(healthyServers, 1 + (int) highest(sentinels, "num-slaves"));
        // A failover needs a majority of all the Sentinels that were ever seen, and a write one of those in the URL.
        int known = Math.max(sentinels.size(), 1 + (int) highest(sentinels, "num-other-sentinels"));
        int needed = Math.max(known / 2 + 1, (int) highest(sentinels, "quorum"));
        return new JournalRedundancy(
                List.of(
                        // Once a primary has had a replica, a write needs one to confirm it.
                        new RedundantGroup(
                                RedundantGroup.Kind.REDIS, servers, healthyServers, Math.min(2, servers), List.of()),
                        new RedundantGroup(
                                RedundantGroup.Kind.SENTINELS, known, sentinels.size() - lost.size(), needed, lost)),
                Duration.ofMillis(highest(sentinels, "down-after-milliseconds")),
                Duration.ofMillis(highest(sentinels, "failover-timeout")));
    }

    private static long highest(Map<String, Map<String, String>> sentinels, String field) {
        return sentinels.values().stream()
                .mapToLong(fields -> Long.parseLong(fields.getOrDefault(field, "0")))
                .max()
                .orElse(0);
    }
}
