package dev.steppe.scheduler.store.schema.kv;

import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import java.time.Instant;
import java.util.List;

/**
 * A key whose holder's session has ended, and which nobody may lock yet, since the holder may not know. It is stored so
 * that it outlasts a change of leader.
 */
@SinceFeatureVersion(2)
public record LockDelay(String key, Instant until, long index) {
    public static final Table<String, LockDelay> TABLE = new Table<>(
            "lock-delay",
            String.class,
            LockDelay.class,
            LockDelay::key,
            LockDelay::index,
            (row, before, index, now) -> row,
            List.of());
}
