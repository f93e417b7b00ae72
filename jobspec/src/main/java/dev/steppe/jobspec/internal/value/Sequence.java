package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclLimits;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A tuple, whose items may differ in type, or a list or set, whose items may not. Build one with the factories. */
public record Sequence(Kind kind, List<Value> items, long size, int depth) implements Value {
    public enum Kind {
        TUPLE,
        LIST,
        SET
    }

    public static Sequence tuple(List<Value> items) {
        return of(Kind.TUPLE, items);
    }

    public static Sequence list(List<Value> items) {
        return of(Kind.LIST, items);
    }

    public static Sequence ofTexts(List<String> texts) {
        return list(texts.stream().map(Value::of).toList());
    }

    public static Sequence of(Kind kind, List<Value> given) {
        return ofUnified(kind, kind == Kind.TUPLE ? given : Unifier.unify(given));
    }

    static Sequence ofUnified(Kind kind, List<Value> unified) {
        List<Value> items = unified;
        if (kind == Kind.SET) {
            Set<Value> distinct = new TreeSet<>(ValueOrder::compare);
            distinct.addAll(items);
            items = List.copyOf(distinct);
        }
        long size = HclLimits.ITEM_SIZE;
        int depth = 0;
        for (Value item : items) {
            size += item.size();
            depth = Math.max(depth, item.depth());
        }
        HclLimits.requireSize(size);
        HclLimits.requireNesting(depth + 1);
        return new Sequence(kind, List.copyOf(items), size, depth + 1);
    }

    @Override
    public String kindName() {
        return kind == Kind.SET ? "a set" : "a list";
    }

    @Override
    public List<Value> asList() {
        return items;
    }
}
