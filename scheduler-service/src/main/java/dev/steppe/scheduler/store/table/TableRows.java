package dev.steppe.scheduler.store.table;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** What one table holds at one moment. Rows come in the order of their keys, here and in every group. */
public final class TableRows<K extends Comparable<? super K>, V> {
    private final Table<K, V> table;
    private final TreePMap<K, V> byKey;
    private final List<SecondaryIndexContents<?, K, V, ?>> indexes;
    private final CreationOrderIndex<K> created;
    private final long index;

    private TableRows(
            Table<K, V> table,
            TreePMap<K, V> byKey,
            List<SecondaryIndexContents<?, K, V, ?>> indexes,
            CreationOrderIndex<K> created,
            long index) {
        this.table = table;
        this.byKey = byKey;
        this.indexes = indexes;
        this.created = created;
        this.index = index;
    }

    public static <K extends Comparable<? super K>, V> TableRows<K, V> empty(Table<K, V> table) {
        List<SecondaryIndexContents<?, K, V, ?>> indexes = new ArrayList<>();
        for (SecondaryIndex<?, V, ?> declaration : table.indexes()) {
            indexes.add(SecondaryIndexContents.empty(declaration));
        }
        return new TableRows<>(table, KeyOrder.<K, V>emptyMap(), indexes, CreationOrderIndex.<K>empty(), 0);
    }

    /** A table of these rows, built at once: putting a million in one by one would copy a path of each tree for each. */
    public static <K extends Comparable<? super K>, V> TableRows<K, V> of(Table<K, V> table, List<V> rows, long index) {
        CreationOrderIndex<K> created = CreationOrderIndex.empty();
        for (V row : rows) {
            CreationOrderIndex.CreationStamp stamp = table.creationOf(row);
            created = stamp == null ? created : created.plus(stamp, table.keyOf(row));
        }
        // Sorted first, because a tree fills faster in order.
        SortedMap<K, V> byKey = new TreeMap<>(KeyOrder.<K>get());
        rows.parallelStream()
                .map(row -> Map.entry(table.keyOf(row), row))
                .sorted(Map.Entry.comparingByKey(KeyOrder.<K>get()))
                .toList()
                .forEach(row -> byKey.put(row.getKey(), row.getValue()));
        List<SecondaryIndexContents<?, K, V, ?>> indexes = table.indexes().parallelStream()
                .<SecondaryIndexContents<?, K, V, ?>>map(by -> SecondaryIndexContents.of(by, byKey, index))
                .toList();
        return new TableRows<>(table, TreePMap.fromSortedMap(byKey), indexes, created, index);
    }

    public @Nullable V get(K key) {
        return byKey.get(key);
    }

    public Optional<V> find(K key) {
        return Optional.ofNullable(get(key));
    }

    public Collection<V> all() {
        return byKey.values();
    }

    /** The rows from {@code first} on, for as long as their keys pass {@code within}: a prefix search. */
    public Stream<V> range(K first, Predicate<K> within) {
        return byKey.tailMap(first, true).entrySet().stream()
                .takeWhile(row -> within.test(row.getKey()))
                .map(Map.Entry::getValue);
    }

    public NavigableMap<K, V> sorted() {
        return byKey;
    }

    /**
     * The rows of some namespaces by creation index and then by key, in a table that keeps that order. With a
     * {@code firstKey}, they start at the place of a row with that key and {@code firstIndex}.
     */
    public Stream<V> byCreation(Predicate<String> namespaces, long firstIndex, @Nullable K firstKey, boolean reverse) {
        CreationOrderIndex.OrderEntry<K> first = firstKey == null
                ? null
                : new CreationOrderIndex.OrderEntry<>(new CreationOrderIndex.CreationStamp("", firstIndex), firstKey);
        return created.from(namespaces, first, reverse).mapMulti((entry, next) -> {
            V row = get(entry.key());
            if (row != null && entry.creation().equals(table.creationOf(row))) {
                next.accept(row);
            }
        });
    }

    public K keyOf(V row) {
        return table.keyOf(row);
    }

    public long createIndexOf(V row) {
        return Objects.requireNonNull(table.creationOf(row)).index();
    }

    public String namespaceOf(V row) {
        return Objects.requireNonNull(table.creationOf(row)).namespace();
    }

    /** The index of the last change to this table. */
    public long index() {
        return index;
    }

    public <G extends Comparable<? super G>> Collection<V> in(SecondaryIndex<G, V, ?> by, G name) {
        SecondaryIndexContents.IndexGroup<K, V, ?> group = groups(by).byName().get(name);
        return group == null ? List.of() : group.rows().values();
    }

    /** The rows of the groups from {@code first} on, for as long as the groups' names pass {@code within}. */
    public <G extends Comparable<? super G>, T> Stream<V> inGroupsFrom(
            SecondaryIndex<G, V, T> by, G first, Predicate<G> within) {
        return groups(by).byName().tailMap(first, true).entrySet().stream()
                .takeWhile(group -> within.test(group.getKey()))
                .flatMap(group -> group.getValue().rows().values().stream());
    }

    public <G extends Comparable<? super G>, T> T total(SecondaryIndex<G, V, T> by, G name) {
        SecondaryIndexContents.IndexGroup<K, V, T> group = groups(by).byName().get(name);
        return group == null ? by.zero() : group.total();
    }

    public <G extends Comparable<? super G>, T> Stream<Collection<V>> groupsOf(SecondaryIndex<G, V, T> by) {
        return groups(by).byName().values().stream().map(group -> group.rows().values());
    }

    public <G extends Comparable<? super G>> Set<G> groupNames(SecondaryIndex<G, V, ?> by) {
        return groups(by).byName().keySet();
    }

    // An absent row may have been deleted by any change up to the table's last, so the table's index is used.
    long indexOf(K key) {
        V row = get(key);
        return row == null ? index : table.modifyIndexOf(row);
    }

    <G extends Comparable<? super G>> long indexOf(SecondaryIndex<G, V, ?> by, G name) {
        SecondaryIndexContents.IndexGroup<K, V, ?> group = groups(by).byName().get(name);
        return group == null ? index : group.index();
    }

    public TableRows<K, V> apply(K key, @Nullable V before, @Nullable V after, long at) {
        List<SecondaryIndexContents<?, K, V, ?>> changed = new ArrayList<>(indexes.size());
        for (SecondaryIndexContents<?, K, V, ?> groups : indexes) {
            changed.add(groups.apply(key, before, after, at));
        }
        TreePMap<K, V> rows = after == null ? byKey.minus(key) : byKey.plus(key, after);
        CreationOrderIndex<K> order = created;
        CreationOrderIndex.CreationStamp oldStamp = table.creationOf(before);
        CreationOrderIndex.CreationStamp newStamp = table.creationOf(after);
        if (oldStamp != null && !oldStamp.equals(newStamp)) {
            order = order.minusOne(oldStamp, other -> oldStamp.equals(table.creationOf(rows.get(other))));
        }
        if (newStamp != null && !newStamp.equals(oldStamp)) {
            order = order.plus(newStamp, key);
        }
        return new TableRows<>(table, rows, changed, order, at);
    }

    public TableRows<K, V> at(long newIndex) {
        return new TableRows<>(table, byKey, indexes, created, newIndex);
    }

    @SuppressWarnings("unchecked") // each position holds the groups of the index declared there
    private <G extends Comparable<? super G>, T> SecondaryIndexContents<G, K, V, T> groups(SecondaryIndex<G, V, T> by) {
        return (SecondaryIndexContents<G, K, V, T>) indexes.get(table.indexes().indexOf(by));
    }
}
