package dev.steppe.jobspec.internal.value;

import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Map;

/** The order of a set: strings and numbers ascending, collections item by item, and null last. */
public final class ValueOrder {
    private ValueOrder() {}

    public static int compare(Value left, Value right) {
        if (left.getClass() != right.getClass()) {
            return left.kindName().compareTo(right.kindName());
        }
        return switch (left) {
            case Value.Null _ -> 0;
            case Value.Bool _, Value.Text _ -> left.asText().compareTo(right.asText());
            case Num number -> number.compareTo(right.asNumber());
            case Sequence sequence -> inTurn(sequence.items(), right.asList(), ValueOrder::compare);
            case Mapping mapping ->
                inTurn(mapping.entries().entrySet(), right.asMap().entrySet(), ValueOrder::compareEntries);
        };
    }

    private static int compareEntries(Map.Entry<String, Value> left, Map.Entry<String, Value> right) {
        int byKey = left.getKey().compareTo(right.getKey());
        return byKey != 0 ? byKey : compare(left.getValue(), right.getValue());
    }

    private static <T> int inTurn(Collection<T> left, Collection<T> right, Comparator<T> order) {
        Iterator<T> others = right.iterator();
        for (T item : left) {
            int result = others.hasNext() ? order.compare(item, others.next()) : 1;
            if (result != 0) {
                return result;
            }
        }
        return others.hasNext() ? -1 : 0;
    }
}
