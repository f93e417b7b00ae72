package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * What stands between the cluster and an outage.
 *
 * @param sentinelDownAfter the longest {@code down-after-milliseconds} of any Sentinel; zero without Sentinels
 * @param sentinelFailoverTimeout likewise for {@code failover-timeout}
 */
public record JournalRedundancy(
        List<RedundantGroup> groups, Duration sentinelDownAfter, Duration sentinelFailoverTimeout) {
    public static final JournalRedundancy NONE = new JournalRedundancy(List.of(), Duration.ZERO, Duration.ZERO);

    public JournalRedundancy with(RedundantGroup first) {
        return new JournalRedundancy(
                Stream.concat(Stream.of(first), groups.stream()).toList(), sentinelDownAfter, sentinelFailoverTimeout);
    }
}
