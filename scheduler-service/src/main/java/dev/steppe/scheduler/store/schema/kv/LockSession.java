package dev.steppe.scheduler.store.schema.kv;

import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import java.time.Duration;
import java.util.List;

/**
 * What holds locks on keys, until it is destroyed, is not renewed in time, or loses its node or one of its checks.
 * Renewals are not stored.
 *
 * @param ttl as it was written, and empty for none
 * @param deletesKeys whether its keys go with it, and are not just released
 * @param checks the IDs of the checks on its node that must not turn critical
 */
@SinceFeatureVersion(2)
public record LockSession(
        String id,
        String name,
        String nodeName,
        Duration lockDelay,
        boolean deletesKeys,
        String ttl,
        List<String> checks,
        long createIndex) {
    public static final SecondaryIndex<String, LockSession, Integer> BY_NODE = SecondaryIndex.on(LockSession::nodeName);

    public static final Table<String, LockSession> TABLE = new Table<>(
            "lock-session",
            String.class,
            LockSession.class,
            LockSession::id,
            LockSession::createIndex,
            (row, before, index, now) -> row,
            List.of(BY_NODE));
}
