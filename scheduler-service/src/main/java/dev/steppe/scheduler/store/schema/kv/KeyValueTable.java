package dev.steppe.scheduler.store.schema.kv;

import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The key-value store that stands in for Consul's. It belongs to the region, and has no namespaces. */
public record KeyValueTable(TableRows<String, KeyValueTable.StoredKey> rows) {
    /** About what a row takes in memory beside its key and value. */
    private static final int ROW_OVERHEAD_BYTES = 256;

    private static final SecondaryIndex<Boolean, StoredKey, Totals> ALL =
            new SecondaryIndex<Boolean, StoredKey, Totals>(_ -> true, Totals.ZERO, Totals::with);
    private static final SecondaryIndex<String, StoredKey, Totals> BY_TOP_FOLDER =
            new SecondaryIndex<String, StoredKey, Totals>(row -> topFolderOf(row.key()), Totals.ZERO, Totals::with);
    private static final SecondaryIndex<String, StoredKey, Integer> BY_SESSION =
            SecondaryIndex.on(row -> row.session().isEmpty() ? null : row.session());

    public static final Table<String, StoredKey> TABLE = new Table<>(
            "key-value",
            String.class,
            StoredKey.class,
            StoredKey::key,
            StoredKey::modifyIndex,
            (row, before, index, now) -> row.at(before == null ? index : before.createIndex(), index),
            List.of(ALL, BY_TOP_FOLDER, BY_SESSION));

    /**
     * @param value in base64
     * @param flags unsigned
     * @param session the holder of the key's lock, or empty
     * @param lockIndex how often the lock has been taken
     */
    @SinceFeatureVersion(2)
    public record StoredKey(
            String key, String value, long flags, String session, long lockIndex, long createIndex, long modifyIndex) {
        public StoredKey at(long created, long modified) {
            return new StoredKey(key, value, flags, session, lockIndex, created, modified);
        }

        public StoredKey released() {
            return new StoredKey(key, value, flags, "", lockIndex, createIndex, modifyIndex);
        }

        public KeyValuePair pair() {
            BigInteger unsigned = new BigInteger(Long.toUnsignedString(flags));
            return new KeyValuePair(
                    lockIndex, key, unsigned, value.isEmpty() ? null : value, session, createIndex, modifyIndex);
        }
    }

    /** @param deletedAt no key of the group was deleted after this index */
    private record Totals(long bytes, long deletedAt) {
        static final Totals ZERO = new Totals(0, 0);

        Totals with(@Nullable StoredKey before, @Nullable StoredKey after, long index) {
            // A row that is older than its index comes from a snapshot, which does not tell of deletions.
            boolean mayHideDeletion = after == null || after.modifyIndex() < index;
            return new Totals(bytes - sizeOf(before) + sizeOf(after), mayHideDeletion ? index : deletedAt);
        }

        private static long sizeOf(@Nullable StoredKey row) {
            return row == null
                    ? 0
                    : ROW_OVERHEAD_BYTES + row.key().length() + row.value().length() / 4L * 3;
        }
    }

    public static BlockingQueryWatchScope scopeOf(String key) {
        return BlockingQueryWatchScope.of(TABLE, key);
    }

    /** A scope that holds every key with this prefix, and perhaps more. */
    public static BlockingQueryWatchScope scopeOfPrefix(String prefix) {
        String folder = topFolderOf(prefix);
        return folder == null
                ? BlockingQueryWatchScope.of(TABLE)
                : BlockingQueryWatchScope.of(TABLE, BY_TOP_FOLDER, folder);
    }

    public Optional<StoredKey> find(String key) {
        return rows.find(key);
    }

    public Stream<StoredKey> withPrefix(String prefix) {
        return rows.range(prefix, key -> key.startsWith(prefix));
    }

    public Collection<StoredKey> lockedBy(String session) {
        return rows.in(BY_SESSION, session);
    }

    /** The size that counts towards the store's limit. */
    public long bytes() {
        return rows.total(ALL, true).bytes();
    }

    /** At least the index of the last change to a key with this prefix. Writes to other keys leave it alone. */
    public long indexOfPrefix(String prefix) {
        String folder = topFolderOf(prefix);
        Totals totals = folder == null ? rows.total(ALL, true) : rows.total(BY_TOP_FOLDER, folder);
        return Math.max(
                totals.deletedAt(),
                withPrefix(prefix).mapToLong(StoredKey::modifyIndex).max().orElse(rows.index()));
    }

    private static @Nullable String topFolderOf(String key) {
        int slash = key.indexOf('/');
        return slash < 0 ? null : key.substring(0, slash);
    }
}
