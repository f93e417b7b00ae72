package dev.steppe.model.job.internal;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** The keys that a driver takes in a task's {@code config}, each with its type. */
final class DriverConfigSchema {
    /** Checks one key's value, which is never null. */
    interface Type {
        void check(Object value, Problems here);
    }

    /** The type of a key whose value has keys of its own. */
    record Nested(DriverConfigSchema schema, Type type) implements Type {
        @Override
        public void check(Object value, Problems here) {
            type.check(value, here);
        }
    }

    /** Job files turn numbers and booleans into text freely, so any plain value will do. */
    static final Type TEXT = (value, here) -> {
        if (value instanceof List || value instanceof Map) {
            here.error("must be a string");
        } else if (value.toString().indexOf('\0') >= 0) {
            here.error("cannot hold a NUL character");
        }
    };

    static final Type FLAG = matching("true|false", "true or false");
    static final Type NUMBER = matching("-?\\d{1,18}(\\.0)?", "a whole number");

    static final Type TEXTS = (value, here) -> {
        if (!(value instanceof List<?> items)) {
            here.error("must be a list of strings, such as [\"a\", \"b\"]");
            return;
        }
        for (int index = 0; index < items.size(); index++) {
            Object item = items.get(index);
            TEXT.check(item == null ? List.of() : item, here.at(index));
        }
    };

    static final Type PAIRS = eachBlock((pairs, here) ->
            pairs.forEach((key, value) -> TEXT.check(requireNonNullElse(value, ""), here.at(String.valueOf(key)))));

    static final Type DURATION = (value, here) -> {
        if (!value.toString().contains("${")
                && Durations.parse(value.toString())
                        .filter(Duration::isPositive)
                        .isEmpty()) {
            here.error("must be a duration such as \"10m\", but is " + Problems.quote(value));
        }
    };

    private final String owner;
    private final Map<String, Type> keys = new TreeMap<>();
    private final List<List<String>> required = new ArrayList<>();

    /** {@code owner} names the driver, or its block, in messages. */
    DriverConfigSchema(String owner) {
        this.owner = owner;
    }

    DriverConfigSchema with(Type type, String... names) {
        Stream.of(names).forEach(name -> keys.put(name, type));
        return this;
    }

    /** At least one of these keys must have a value. */
    DriverConfigSchema requiring(String... oneOf) {
        required.add(List.of(oneOf));
        return this;
    }

    static Type oneOf(String... choices) {
        return matching(String.join("|", choices), "one of " + String.join(", ", choices));
    }

    /** The type of a key that Steppe recognizes but does not support. */
    static Type refused(String instead) {
        return (_, here) -> here.error("is not supported; " + instead);
    }

    static Type blocks(DriverConfigSchema schema) {
        return blocks(schema, (_, _) -> {});
    }

    static Type blocks(DriverConfigSchema schema, BiConsumer<Map<?, ?>, Problems> alsoCheck) {
        return new Nested(schema, eachBlock(alsoCheck.andThen(schema::check)));
    }

    /** A job file gives a block as a list of maps, and an attribute as one map. */
    static Type eachBlock(BiConsumer<Map<?, ?>, Problems> check) {
        return (value, here) -> {
            List<?> items = value instanceof List<?> list ? list : List.of(value);
            for (int index = 0; index < items.size(); index++) {
                Problems at = items.size() == 1 ? here : here.at(index);
                if (items.get(index) instanceof Map<?, ?> block) {
                    check.accept(block, at);
                } else {
                    at.error("must be a block");
                }
            }
        };
    }

    /** Every key, with those of nested blocks as {@code block.key}. */
    Stream<String> paths() {
        return keys.entrySet().stream()
                .flatMap(key -> key.getValue() instanceof Nested nested
                        ? nested.schema().paths().map(inner -> key.getKey() + "." + inner)
                        : Stream.of(key.getKey()));
    }

    void check(Map<?, ?> config, Problems here) {
        Set<String> meant = new HashSet<>();
        config.forEach((name, value) -> {
            String key = String.valueOf(name);
            Type type = keys.get(key);
            if (type == null) {
                here.at(key).error("unknown key for " + owner + Spelling.didYouMean(key, keys.keySet()));
                Spelling.closest(key, keys.keySet()).ifPresent(meant::add);
            } else if (value != null && !value.equals("")) {
                type.check(value, here.at(key));
                meant.add(key);
            }
        });
        required.stream()
                .filter(oneOf -> Collections.disjoint(oneOf, meant))
                .forEach(oneOf -> here.error(owner + " needs " + String.join(" or ", oneOf)));
    }

    /** A value that is interpolated on the node cannot be checked here. */
    static Type matching(String pattern, String expected) {
        return (value, here) -> {
            boolean interpolated = value instanceof String text && text.contains("${");
            if (!interpolated && !value.toString().matches(pattern)) {
                here.error("must be " + expected + ", but is " + Problems.quote(value));
            }
        };
    }
}
