package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** An object, whose values may differ in type, or a map, whose values may not. Build one with the factories. */
public record Mapping(Kind kind, SortedMap<String, Value> entries, long size, int depth) implements Value {
    public enum Kind {
        OBJECT,
        MAP
    }

    public static Mapping object(Map<String, Value> entries) {
        return of(Kind.OBJECT, entries);
    }

    public static Mapping of(Kind kind, Map<String, Value> given) {
        SortedMap<String, Value> entries = new TreeMap<>(given);
        if (kind == Kind.MAP) {
            Iterator<Value> unified =
                    Unifier.unify(List.copyOf(entries.values())).iterator();
            entries.replaceAll((_, _) -> unified.next());
        }
        return ofUnified(kind, entries);
    }

    static Mapping ofUnified(Kind kind, SortedMap<String, Value> entries) {
        long size = HclLimits.ITEM_SIZE;
        int depth = 0;
        for (Map.Entry<String, Value> entry : entries.entrySet()) {
            size += HclLimits.ITEM_SIZE
                    + entry.getKey().length()
                    + entry.getValue().size();
            depth = Math.max(depth, entry.getValue().depth());
        }
        HclLimits.requireSize(size);
        HclLimits.requireNesting(depth + 1);
        return new Mapping(kind, Collections.unmodifiableSortedMap(entries), size, depth + 1);
    }

    public Value get(String key) {
        Value value = entries.get(key);
        if (value == null) {
            throw HclError.unknown("this object has no attribute", key, entries.keySet());
        }
        return value;
    }

    @Override
    public String kindName() {
        return "a map";
    }

    @Override
    public SortedMap<String, Value> asMap() {
        return entries;
    }
}
