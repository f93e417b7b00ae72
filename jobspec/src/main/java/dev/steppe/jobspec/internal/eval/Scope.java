package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.value.Value;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The names that an expression can see. An inner binding hides an outer one. */
public final class Scope {
    public static final Scope EMPTY = new Scope(null, "", new Fixed(Value.ofNull()));

    sealed interface Binding {}

    record Fixed(Value value) implements Binding {}

    /** An object whose attributes are computed on demand, so that they can refer to each other in any order. */
    record Lazy(Set<String> names, Function<String, Value> attribute) implements Binding {}

    private final @Nullable Scope outer;
    private final String name;
    private final Binding binding;

    private Scope(@Nullable Scope outer, String name, Binding binding) {
        this.outer = outer;
        this.name = name;
        this.binding = binding;
    }

    public Scope with(String name, Value value) {
        return new Scope(this, name, new Fixed(value));
    }

    Scope withLazy(String name, Set<String> names, Function<String, Value> attribute) {
        return new Scope(this, name, new Lazy(names, attribute));
    }

    @Nullable
    Binding find(String wanted) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            if (scope.name.equals(wanted)) {
                return scope.binding;
            }
        }
        return null;
    }
}
