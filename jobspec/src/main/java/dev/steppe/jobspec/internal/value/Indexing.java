package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclError;
import java.util.function.BiConsumer;

/** Reaches into collections. */
public final class Indexing {
    private Indexing() {}

    public static Value item(Value collection, Value key) {
        if (collection instanceof Mapping mapping) {
            return mapping.get(key.asText());
        }
        if (!(collection instanceof Sequence sequence)) {
            throw HclError.of(collection.kindName() + " has no attributes or items");
        }
        if (sequence.kind() == Sequence.Kind.SET) {
            throw HclError.of("a set has no order to index by; use sort() or a for expression");
        }
        int index = key.asNumber().toInt();
        if (index < 0 || index >= sequence.items().size()) {
            throw HclError.of("there is no index %d in a list of length %d"
                    .formatted(index, sequence.items().size()));
        }
        return sequence.items().get(index);
    }

    /** Visits keys and values in order. A list's keys are its indexes, and a set's are its values. */
    public static void forEach(Value collection, BiConsumer<Value, Value> action) {
        if (collection instanceof Sequence sequence) {
            int index = 0;
            for (Value item : sequence.items()) {
                action.accept(sequence.kind() == Sequence.Kind.SET ? item : Value.of(index++), item);
            }
        } else {
            collection.asMap().forEach((key, item) -> action.accept(Value.of(key), item));
        }
    }

    public static Value requireCollection(Value value) {
        if (value.depth() == 0) {
            throw value.mismatch("a list, set or map");
        }
        return value;
    }
}
