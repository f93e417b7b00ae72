package dev.steppe.scheduler.store.table;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** What one {@link SecondaryIndex} holds at one moment. */
record SecondaryIndexContents<G extends Comparable<? super G>, K extends Comparable<? super K>, V, T>(
        SecondaryIndex<G, V, T> declaration, TreePMap<G, IndexGroup<K, V, T>> byName) {

    /** {@code index} is that of the last change to any of the rows, a removal included. */
    record IndexGroup<K, V, T>(TreePMap<K, V> rows, T total, long index) {}

    static <G extends Comparable<? super G>, K extends Comparable<? super K>, V, T>
            SecondaryIndexContents<G, K, V, T> empty(SecondaryIndex<G, V, T> declaration) {
        return new SecondaryIndexContents<>(declaration, KeyOrder.<G, IndexGroup<K, V, T>>emptyMap());
    }

    static <G extends Comparable<? super G>, K extends Comparable<? super K>, V, T>
            SecondaryIndexContents<G, K, V, T> of(
                    SecondaryIndex<G, V, T> declaration, SortedMap<K, V> rows, long index) {
        Map<G, List<Map.Entry<K, V>>> members = new HashMap<>();
        for (Map.Entry<K, V> row : rows.entrySet()) {
            G name = declaration.groupOf(row.getValue());
            if (name != null) {
                members.computeIfAbsent(name, _ -> new ArrayList<>()).add(row);
            }
        }
        SortedMap<G, IndexGroup<K, V, T>> byName = new TreeMap<>(KeyOrder.<G>get());
        members.forEach((name, inGroup) -> {
            SortedMap<K, V> byKey = new TreeMap<>(KeyOrder.<K>get());
            T total = declaration.zero();
            for (Map.Entry<K, V> row : inGroup) {
                byKey.put(row.getKey(), row.getValue());
                total = declaration.fold().apply(total, null, row.getValue(), index);
            }
            byName.put(name, new IndexGroup<>(TreePMap.fromSortedMap(byKey), total, index));
        });
        return new SecondaryIndexContents<>(declaration, TreePMap.fromSortedMap(byName));
    }

    SecondaryIndexContents<G, K, V, T> apply(K key, @Nullable V before, @Nullable V after, long index) {
        G from = declaration.groupOf(before);
        G to = declaration.groupOf(after);
        if (Objects.equals(from, to)) {
            return change(to, key, before, after, index);
        }
        return change(from, key, before, null, index).change(to, key, null, after, index);
    }

    private SecondaryIndexContents<G, K, V, T> change(
            @Nullable G name, K key, @Nullable V before, @Nullable V after, long index) {
        if (name == null) {
            return this;
        }
        IndexGroup<K, V, T> group = byName.get(name);
        TreePMap<K, V> rows = group == null ? KeyOrder.<K, V>emptyMap() : group.rows();
        rows = after == null ? rows.minus(key) : rows.plus(key, after);
        if (rows.isEmpty()) {
            return new SecondaryIndexContents<>(declaration, byName.minus(name));
        }
        T total = declaration.fold().apply(group == null ? declaration.zero() : group.total(), before, after, index);
        return new SecondaryIndexContents<>(declaration, byName.plus(name, new IndexGroup<>(rows, total, index)));
    }
}
