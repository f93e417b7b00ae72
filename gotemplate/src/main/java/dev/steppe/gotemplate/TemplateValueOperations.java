package dev.steppe.gotemplate;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What templates compute with: null, {@code Boolean}, {@code Long}, {@code Double}, {@code String}, {@code List},
 * {@code SortedMap} with string keys, {@link GoTypedMap} and {@link TemplateStruct}.
 */
public final class TemplateValueOperations {
    private TemplateValueOperations() {}

    public static boolean isTrue(@Nullable Object value) {
        return switch (value) {
            case null -> false;
            case Boolean truth -> truth;
            case Number number -> number.doubleValue() != 0;
            case String text -> !text.isEmpty();
            case List<?> list -> !list.isEmpty();
            case Map<?, ?> map -> !map.isEmpty();
            case GoTypedMap map -> !map.entries().isEmpty();
            default -> true;
        };
    }

    /** The string that a value stands for, or else the value itself. */
    public static @Nullable Object scalar(@Nullable Object value) {
        return value instanceof TemplateStruct struct && struct.text() != null ? struct.text() : value;
    }

    @SuppressWarnings("unchecked") // every map in a template has string keys
    public static @Nullable Map<String, ?> asMap(@Nullable Object value) {
        return value instanceof GoTypedMap typed
                ? typed.entries()
                : value instanceof Map<?, ?> map ? (Map<String, ?>) map : null;
    }

    static List<?> list(@Nullable Object value) {
        return switch (value) {
            case null -> List.of();
            case List<?> list -> list;
            default -> throw new TemplateException("can't iterate over " + typeOf(value));
        };
    }

    static @Nullable Object member(
            @Nullable Object target, String name, boolean failOnMissingKey, TemplateLimitsAndHints host) {
        if (target instanceof GoTypedMap typed && typed.methods().containsKey(name)) {
            return typed.methods().get(name);
        }
        if (target instanceof TemplateStruct struct && struct.members().containsKey(name)) {
            return struct.members().get(name);
        }
        Map<String, ?> map = target == null ? Map.of() : asMap(target);
        if (map == null) {
            Set<String> known =
                    target instanceof TemplateStruct struct ? struct.members().keySet() : Set.of();
            throw new TemplateException(
                    "can't evaluate field " + name + " in type " + typeOf(target) + host.didYouMean(name, known));
        }
        if (failOnMissingKey && !map.containsKey(name)) {
            throw new TemplateException("map has no entry for key " + TemplateException.quote(name));
        }
        return entry(target, map, name);
    }

    static @Nullable Object entry(@Nullable Object owner, Map<String, ?> map, String key) {
        return owner instanceof GoTypedMap typed && !map.containsKey(key) ? typed.zero() : map.get(key);
    }

    /** Equality of strings, numbers and truth values. Anything else equals only itself. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean same(@Nullable Object one, @Nullable Object other) {
        Object left = scalar(one);
        Object right = scalar(other);
        if (left instanceof Number a && right instanceof Number b) {
            return compare(a, b) == 0;
        }
        return (left instanceof String || left instanceof Boolean) ? left.equals(right) : left == right;
    }

    static int compare(Number left, Number right) {
        return left instanceof Long a && right instanceof Long b
                ? a.compareTo(b)
                : Double.compare(left.doubleValue(), right.doubleValue());
    }

    public static String typeOf(@Nullable Object value) {
        return switch (value) {
            case null -> "nil";
            case Boolean _ -> "bool";
            case Long _ -> "int";
            case Number _ -> "float64";
            case String _ -> "string";
            case List<?> _ -> "list";
            case TemplateStruct struct -> struct.type();
            default -> "map";
        };
    }

    /** The name that Go would give the type, had the value come from JSON. */
    public static String goTypeOf(@Nullable Object value) {
        return switch (value) {
            case null -> "<nil>";
            case List<?> _ -> "[]interface {}";
            default -> asMap(value) == null ? typeOf(value) : "map[string]interface {}";
        };
    }
}
