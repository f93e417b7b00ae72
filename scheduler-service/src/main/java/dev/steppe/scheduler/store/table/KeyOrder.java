package dev.steppe.scheduler.store.table;

import java.util.Comparator;
import org.pcollections.TreePMap;

/**
 * The natural order of keys. Most keys are strings, and naming that case lets the compiler inline their comparison, which
 * through {@link Comparable} would be an interface call at each level of each tree.
 */
public final class KeyOrder<K extends Comparable<? super K>> implements Comparator<K> {
    private static final KeyOrder<String> INSTANCE = new KeyOrder<>();

    private KeyOrder() {}

    public static <K extends Comparable<? super K>, V> TreePMap<K, V> emptyMap() {
        return TreePMap.empty(KeyOrder.<K>get());
    }

    @SuppressWarnings("unchecked") // it holds no key
    static <K extends Comparable<? super K>> KeyOrder<K> get() {
        return (KeyOrder<K>) INSTANCE;
    }

    @Override
    public int compare(K one, K other) {
        if (one instanceof String text && other instanceof String otherText) {
            return text.compareTo(otherText);
        }
        return one.compareTo(other);
    }
}
