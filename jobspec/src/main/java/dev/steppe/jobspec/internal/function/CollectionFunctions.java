package dev.steppe.jobspec.internal.function;

import static dev.steppe.jobspec.internal.function.Library.ANY_NUMBER;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.value.Indexing;
import dev.steppe.jobspec.internal.value.Mapping;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Sequence;
import dev.steppe.jobspec.internal.value.Unifier;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.jobspec.internal.value.ValueOrder;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Functions over lists, sets and maps. */
final class CollectionFunctions {
    private CollectionFunctions() {}

    static void addTo(Library library) {
        library.add("chunklist", 2, CollectionFunctions::chunks);
        library.add("coalesce", 1, ANY_NUMBER, in -> first(Unifier.unify(in.values()), it -> true, "null"));
        library.add(
                "coalescelist",
                1,
                ANY_NUMBER,
                in -> first(in.values(), it -> !it.asList().isEmpty(), "empty"));
        library.add("compact", 1, CollectionFunctions::compact);
        library.add("concat", 1, ANY_NUMBER, CollectionFunctions::concat);
        library.add("contains", 2, in -> Value.of(in.list(0).contains(in.get(1))));
        library.add("distinct", 1, CollectionFunctions::distinct);
        library.add("element", 2, CollectionFunctions::element);
        library.add("flatten", 1, in -> Sequence.tuple(flatten(in.list(0), new ArrayList<>())));
        library.add("index", 2, in -> Indexing.item(in.get(0), in.get(1)));
        library.add(
                "keys",
                1,
                in -> partOfMap(in, in.map(0).keySet().stream().map(Value::of).toList()));
        library.add("length", 1, in -> Value.of(length(in.get(0))));
        library.add("lookup", 3, CollectionFunctions::lookup);
        library.add("merge", 0, ANY_NUMBER, CollectionFunctions::merge);
        library.add("range", 1, 3, CollectionFunctions::range);
        library.add("reverse", 1, CollectionFunctions::reverse);
        library.add("setintersection", 1, ANY_NUMBER, CollectionFunctions::intersection);
        library.add("setproduct", 2, ANY_NUMBER, CollectionFunctions::product);
        library.add("setunion", 1, ANY_NUMBER, in -> Sequence.of(Sequence.Kind.SET, allItems(in)));
        library.add("slice", 3, CollectionFunctions::slice);
        library.add(
                "sort", 1, in -> Sequence.ofTexts(in.texts(0).stream().sorted().toList()));
        library.add("values", 1, in -> partOfMap(in, List.copyOf(in.map(0).values())));
        library.add("zipmap", 2, CollectionFunctions::zip);
    }

    private static Value first(List<Value> values, Predicate<Value> wanted, String otherwise) {
        return values.stream()
                .filter(value -> !value.isNull() && wanted.test(value))
                .findFirst()
                .orElseThrow(() -> HclError.of("every argument is " + otherwise));
    }

    private static Value chunks(Arguments in) {
        List<Value> items = Unifier.unify(in.list(0));
        int asked = in.integer(1, "the size", 0, Integer.MAX_VALUE);
        int size = asked == 0 ? items.size() : Math.min(asked, items.size());
        List<Value> chunks = new ArrayList<>();
        for (int from = 0; from < items.size(); from += size) {
            chunks.add(Sequence.list(items.subList(from, Math.min(from + size, items.size()))));
        }
        return Sequence.list(chunks);
    }

    private static Value compact(Arguments in) {
        return Sequence.ofTexts(in.list(0).stream()
                .filter(item -> !item.isNull())
                .map(Value::asText)
                .filter(text -> !text.isEmpty())
                .toList());
    }

    private static Value concat(Arguments in) {
        List<Value> items = allItems(in);
        return in.values().stream().anyMatch(CollectionFunctions::isTuple)
                ? Sequence.tuple(items)
                : Sequence.list(items);
    }

    private static Value distinct(Arguments in) {
        in.budget().spend(in.get(0).size());
        Set<Value> seen = new TreeSet<>(ValueOrder::compare);
        return Sequence.list(
                Unifier.unify(in.list(0)).stream().filter(seen::add).toList());
    }

    private static Value element(Arguments in) {
        List<Value> items = in.list(0);
        if (items.isEmpty()) {
            throw HclError.of("the list is empty");
        }
        return items.get(in.integer(1, "the index", 0, Integer.MAX_VALUE) % items.size());
    }

    private static List<Value> flatten(List<Value> items, List<Value> into) {
        for (Value item : items) {
            if (item instanceof Sequence nested) {
                flatten(nested.items(), into);
            } else {
                into.add(item);
            }
        }
        return into;
    }

    private static Value partOfMap(Arguments in, List<Value> part) {
        return isMap(in.get(0)) ? Sequence.list(part) : Sequence.tuple(part);
    }

    private static int length(Value value) {
        return switch (value) {
            case Mapping mapping -> mapping.entries().size();
            case Value.Text(String text) -> Graphemes.of(text).count();
            default -> value.asList().size();
        };
    }

    /** The fallback takes the type of a map's values. */
    private static Value lookup(Arguments in) {
        SortedMap<String, Value> entries = in.map(0);
        Value found = entries.get(in.text(1));
        if (found != null) {
            return found;
        }
        boolean typed = isMap(in.get(0)) && !entries.isEmpty();
        return typed
                ? Unifier.unify(List.of(in.get(2), entries.firstEntry().getValue()))
                        .getFirst()
                : in.get(2);
    }

    private static Value merge(Arguments in) {
        Map<String, Value> entries = new TreeMap<>();
        in.budget().spend(in.values().stream().mapToLong(Value::size).sum());
        IntStream.range(0, in.count()).filter(at -> !in.get(at).isNull()).forEach(at -> entries.putAll(in.map(at)));
        return Mapping.object(entries);
    }

    private static Value range(Arguments in) {
        BigDecimal start = in.count() == 1 ? BigDecimal.ZERO : in.number(0).decimal();
        BigDecimal end = in.number(in.count() == 1 ? 0 : 1).decimal();
        int direction = end.compareTo(start);
        BigDecimal step = in.count() == 3 ? in.number(2).decimal() : BigDecimal.valueOf(direction < 0 ? -1 : 1);
        if (step.signum() == 0 || step.signum() == -direction) {
            throw HclError.of("the step never gets from the start to the end");
        }
        List<Value> numbers = new ArrayList<>();
        long size = 0;
        for (BigDecimal next = start; end.compareTo(next) == step.signum(); next = next.add(step)) {
            numbers.add(new Num(next));
            size += numbers.getLast().size();
            HclLimits.requireSize(size);
        }
        return Sequence.list(numbers);
    }

    /** Documented for lists, though Nomad 1.6 applies it to strings; both work. */
    private static Value reverse(Arguments in) {
        return in.get(0) instanceof Sequence
                ? sameKind(in.get(0), in.list(0).reversed())
                : Value.of(Graphemes.of(in.text(0)).reversed());
    }

    private static Value intersection(Arguments in) {
        in.budget().spend(in.values().stream().mapToLong(Value::size).sum());
        List<Value> sets = Unifier.unify(IntStream.range(0, in.count())
                .<Value>mapToObj(at -> Sequence.of(Sequence.Kind.SET, in.list(at)))
                .toList());
        List<Value> common = sets.getFirst().asList();
        for (Value set : sets) {
            common = common.stream()
                    .filter(item -> Collections.binarySearch(set.asList(), item, ValueOrder::compare) >= 0)
                    .toList();
        }
        return Sequence.of(Sequence.Kind.SET, common);
    }

    private static Value product(Arguments in) {
        List<Value> rows = List.of(Sequence.tuple(List.of()));
        for (int at = 0; at < in.count(); at++) {
            List<Value> items = Unifier.unify(in.list(at));
            HclLimits.requireItems((long) rows.size() * items.size());
            List<Value> longer = new ArrayList<>();
            for (Value row : rows) {
                for (Value item : items) {
                    in.budget().spend(row.size());
                    longer.add(Sequence.tuple(Stream.concat(row.asList().stream(), Stream.of(item))
                            .toList()));
                }
            }
            rows = longer;
        }
        boolean unordered = in.values().stream().anyMatch(it -> ((Sequence) it).kind() == Sequence.Kind.SET);
        return Sequence.of(unordered ? Sequence.Kind.SET : Sequence.Kind.LIST, rows);
    }

    private static Value slice(Arguments in) {
        List<Value> items = in.list(0);
        int end = in.integer(2, "the end", 0, items.size());
        return sameKind(in.get(0), items.subList(in.integer(1, "the start", 0, end), end));
    }

    private static Value zip(Arguments in) {
        List<String> keys = in.texts(0);
        List<Value> values = in.list(1);
        if (keys.size() != values.size()) {
            throw HclError.of("there are %d keys but %d values".formatted(keys.size(), values.size()));
        }
        Map<String, Value> entries = new TreeMap<>();
        IntStream.range(0, keys.size()).forEach(at -> entries.put(keys.get(at), values.get(at)));
        return Mapping.of(isTuple(in.get(1)) ? Mapping.Kind.OBJECT : Mapping.Kind.MAP, entries);
    }

    private static List<Value> allItems(Arguments in) {
        List<Value> items = new ArrayList<>();
        IntStream.range(0, in.count()).forEach(at -> items.addAll(in.list(at)));
        in.budget().spend((long) items.size() * HclLimits.ITEM_SIZE);
        return items;
    }

    private static Value sameKind(Value original, List<Value> items) {
        return isTuple(original) ? Sequence.tuple(items) : Sequence.list(items);
    }

    private static boolean isMap(Value value) {
        return value instanceof Mapping mapping && mapping.kind() == Mapping.Kind.MAP;
    }

    private static boolean isTuple(Value value) {
        return value instanceof Sequence sequence && sequence.kind() == Sequence.Kind.TUPLE;
    }
}
