package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclError;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Converts values to one common type, as the items of a list and the results of a conditional must have. */
public final class Unifier {
    private Unifier() {}

    public static List<Value> unify(List<Value> values) {
        List<Value> present = values.stream().filter(value -> !value.isNull()).toList();
        if (present.size() < 2) {
            return values;
        }
        Iterator<Value> unified = withoutNulls(present).iterator();
        List<Value> result = new ArrayList<>(values);
        result.replaceAll(value -> value.isNull() ? value : unified.next());
        return result;
    }

    private static List<Value> withoutNulls(List<Value> values) {
        Value first = values.getFirst();
        Optional<Value> odd =
                values.stream().filter(it -> it.getClass() != first.getClass()).findFirst();
        if (odd.isEmpty()) {
            return first instanceof Sequence ? sequences(values) : first instanceof Mapping ? mappings(values) : values;
        }
        if (values.stream().allMatch(it -> it.depth() == 0) && values.stream().anyMatch(Value.Text.class::isInstance)) {
            return values.stream().map(it -> Value.of(it.asText())).toList();
        }
        throw HclError.of("expected values of one type, but found %s and %s"
                .formatted(first.kindName(), odd.get().kindName()));
    }

    private static List<Value> sequences(List<Value> values) {
        Set<Sequence.Kind> kinds =
                values.stream().map(it -> ((Sequence) it).kind()).collect(Collectors.toSet());
        List<List<Value>> rows = values.stream().map(Value::asList).toList();
        boolean tuples = kinds.equals(Set.of(Sequence.Kind.TUPLE))
                && rows.stream().allMatch(row -> row.size() == rows.getFirst().size());
        boolean sets = kinds.contains(Sequence.Kind.SET) && !kinds.contains(Sequence.Kind.LIST);
        Sequence.Kind kind = tuples ? Sequence.Kind.TUPLE : sets ? Sequence.Kind.SET : Sequence.Kind.LIST;
        return (tuples ? byColumn(rows) : together(rows))
                .stream().<Value>map(row -> Sequence.ofUnified(kind, row)).toList();
    }

    private static List<Value> mappings(List<Value> values) {
        Set<String> keys = values.getFirst().asMap().keySet();
        boolean objects = values.stream()
                .allMatch(it -> ((Mapping) it).kind() == Mapping.Kind.OBJECT
                        && it.asMap().keySet().equals(keys));
        List<List<Value>> rows =
                values.stream().map(it -> List.copyOf(it.asMap().values())).toList();
        Iterator<List<Value>> unified = (objects ? byColumn(rows) : together(rows)).iterator();
        List<Value> result = new ArrayList<>();
        for (Value value : values) {
            SortedMap<String, Value> entries = new TreeMap<>(value.asMap());
            Iterator<Value> row = unified.next().iterator();
            entries.replaceAll((_, _) -> row.next());
            result.add(Mapping.ofUnified(objects ? Mapping.Kind.OBJECT : Mapping.Kind.MAP, entries));
        }
        return result;
    }

    private static List<List<Value>> byColumn(List<List<Value>> rows) {
        List<List<Value>> result =
                rows.stream().<List<Value>>map(ArrayList::new).toList();
        for (int column = 0; column < rows.getFirst().size(); column++) {
            int at = column;
            List<Value> unified = unify(rows.stream().map(row -> row.get(at)).toList());
            for (int row = 0; row < rows.size(); row++) {
                result.get(row).set(at, unified.get(row));
            }
        }
        return result;
    }

    private static List<List<Value>> together(List<List<Value>> rows) {
        List<Value> all = unify(rows.stream().flatMap(List::stream).toList());
        List<List<Value>> result = new ArrayList<>();
        int from = 0;
        for (List<Value> row : rows) {
            result.add(all.subList(from, from + row.size()));
            from += row.size();
        }
        return result;
    }
}
