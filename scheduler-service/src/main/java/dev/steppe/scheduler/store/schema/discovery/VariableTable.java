package dev.steppe.scheduler.store.schema.discovery;

import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

public record VariableTable(TableRows<String, VariableTable.EncryptedVariable> rows) {
    private static final SecondaryIndex<String, EncryptedVariable, Integer> BY_NAMESPACE =
            SecondaryIndex.on(EncryptedVariable::namespace);
    private static final SecondaryIndex<String, EncryptedVariable, Integer> BY_KEY =
            SecondaryIndex.on(EncryptedVariable::keyId);

    /** A row's indexes are set by its writer, since re-encrypting it with another key must not move them. */
    public static final Table<String, EncryptedVariable> TABLE = new Table<>(
            "variable",
            String.class,
            EncryptedVariable.class,
            row -> keyOf(row.namespace(), row.path()),
            EncryptedVariable::modifyIndex,
            (row, before, index, now) -> row,
            List.of(BY_NAMESPACE, BY_KEY));

    /** A variable as it is stored, in memory too: its items are encrypted with the key that {@code keyId} names. */
    public record EncryptedVariable(
            String namespace,
            String path,
            String keyId,
            String ciphertext,
            long createIndex,
            long modifyIndex,
            Instant createTime,
            Instant modifyTime) {}

    public static BlockingQueryWatchScope scopeOf(String namespace, String path) {
        return BlockingQueryWatchScope.of(TABLE, keyOf(namespace, path));
    }

    public static BlockingQueryWatchScope scopeOfNamespace(String namespace) {
        return BlockingQueryWatchScope.of(TABLE, BY_NAMESPACE, namespace);
    }

    public Optional<EncryptedVariable> find(String namespace, String path) {
        return rows.find(keyOf(namespace, path));
    }

    public Stream<EncryptedVariable> withPrefix(String namespace, String prefix) {
        String first = keyOf(namespace, prefix);
        return rows.range(first, key -> key.startsWith(first));
    }

    public Set<String> namespaces() {
        return rows.groupNames(BY_NAMESPACE);
    }

    public Set<String> keyIds() {
        return rows.groupNames(BY_KEY);
    }

    public Collection<EncryptedVariable> sealedWith(String keyId) {
        return rows.in(BY_KEY, keyId);
    }

    /** A namespace cannot hold a dot. */
    public static String keyOf(String namespace, String path) {
        return namespace + "." + path;
    }
}
