package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.model.Problems;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A type constraint, as {@code variable} blocks and {@code convert()} give it. */
public sealed interface Type {
    /** Null belongs to every type. */
    default Value convert(Value value) {
        if (value.isNull()) {
            return value;
        }
        return switch (this) {
            case Simple.ANY -> value;
            case Simple.STRING -> Value.of(value.asText());
            case Simple.NUMBER -> value.asNumber();
            case Simple.BOOL -> Value.of(value.asBool());
            case SequenceOf(Sequence.Kind kind, Type item) ->
                Sequence.of(kind, value.asList().stream().map(item::convert).toList());
            case MapOf(Type item) -> {
                Map<String, Value> entries = new TreeMap<>(value.asMap());
                entries.replaceAll((key, it) -> convertPart(item, it, key));
                yield Mapping.of(Mapping.Kind.MAP, entries);
            }
            case TupleOf(List<Type> types) -> tuple(types, value.asList());
            case ObjectOf(Map<String, Type> types) -> object(types, value.asMap());
        };
    }

    private static Value tuple(List<Type> types, List<Value> items) {
        if (items.size() != types.size()) {
            throw HclError.of("expected %d items, but there are %d".formatted(types.size(), items.size()));
        }
        return Sequence.tuple(IntStream.range(0, items.size())
                .mapToObj(at -> types.get(at).convert(items.get(at)))
                .toList());
    }

    private static Value object(Map<String, Type> types, Map<String, Value> given) {
        Map<String, Value> entries = new TreeMap<>();
        types.forEach((name, type) -> {
            Value value = given.get(name);
            if (value == null) {
                throw HclError.of("the attribute " + Problems.quote(name) + " is required");
            }
            entries.put(name, convertPart(type, value, name));
        });
        return Mapping.object(entries);
    }

    private static Value convertPart(Type type, Value value, String key) {
        try {
            return type.convert(value);
        } catch (HclError e) {
            throw e.in(Problems.quote(key));
        }
    }

    enum Simple implements Type {
        ANY,
        STRING,
        NUMBER,
        BOOL
    }

    record SequenceOf(Sequence.Kind kind, Type item) implements Type {}

    record MapOf(Type item) implements Type {}

    record TupleOf(List<Type> items) implements Type {}

    record ObjectOf(Map<String, Type> attributes) implements Type {}
}
