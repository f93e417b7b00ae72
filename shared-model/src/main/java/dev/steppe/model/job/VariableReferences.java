package dev.steppe.model.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in {@code ${name}} within {@code env} and {@code meta} values, which may refer to one another in any order. */
public final class VariableReferences {
    private static final int MAX_DEPTH = 32;
    private static final int MAX_INSERTED = 256 * 1024;
    private static final Pattern REFERENCE = Pattern.compile("(\\$?)\\$\\{(?:env\\[\"([^\"]+)\"]|([\\w.-]+))}");

    private final Map<String, String> definitions;
    private final Function<String, Optional<String>> outside;
    private final Consumer<String> onProblem;
    private final Map<String, String> resolved = new HashMap<>();
    private final List<String> path = new ArrayList<>();
    private long inserted;

    private VariableReferences(
            Map<String, String> definitions, Function<String, Optional<String>> outside, Consumer<String> onProblem) {
        this.definitions = definitions;
        this.outside = outside;
        this.onProblem = onProblem;
    }

    /** Replaces each known {@code ${name}}. An unknown one stays, for a shell to expand; {@code $${name}} escapes. */
    public static String interpolate(String text, Function<String, Optional<String>> lookUp) {
        if (!text.contains("${")) {
            return text;
        }
        return REFERENCE.matcher(text).replaceAll(match -> {
            String name = requireNonNullElse(match.group(2), match.group(3));
            boolean escaped = !match.group(1).isEmpty();
            return Matcher.quoteReplacement(
                    escaped ? match.group().substring(1) : lookUp.apply(name).orElse(match.group()));
        });
    }

    /**
     * The value of each definition. A value's own name means what {@code outside} has, as in {@code ${PATH}:/opt}. So
     * does a reference that closes a circle or is beyond the limits, which is reported to {@code onProblem}.
     */
    public static Map<String, String> resolve(
            Map<String, String> definitions, Function<String, Optional<String>> outside, Consumer<String> onProblem) {
        VariableReferences references = new VariableReferences(definitions, outside, onProblem);
        new TreeSet<>(definitions.keySet()).forEach(references::valueOf);
        return references.resolved;
    }

    /** A variable's name as a shell can read it. */
    public static String sanitize(String name) {
        return name.codePoints()
                .map(point -> point == '.' || (point < 128 && Character.isLetterOrDigit(point)) ? point : '_')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    /** The names by which a value can refer to a meta key. */
    public static List<String> metaNames(String key) {
        String name = "NOMAD_META_" + key;
        String upper = name.toUpperCase(Locale.ROOT);
        return List.of(sanitize(upper), upper, sanitize(name), name);
    }

    /** The definitions that meta makes, by each of their names. A key's own spelling wins over another's. */
    public static Map<String, String> ofMeta(Map<String, String> meta) {
        Map<String, String> definitions = new HashMap<>();
        meta.forEach((key, value) -> metaNames(key).forEach(name -> definitions.put(name, value)));
        meta.forEach((key, value) -> definitions.put("NOMAD_META_" + key, value));
        return definitions;
    }

    private String valueOf(String name) {
        String value = resolved.get(name);
        if (value == null) {
            path.addLast(name);
            value = interpolate(requireNonNull(definitions.get(name)), this::lookUp);
            path.removeLast();
            resolved.put(name, value);
        }
        return value;
    }

    private Optional<String> lookUp(String name) {
        if (!definitions.containsKey(name) || name.equals(path.getLast())) {
            return outside.apply(name);
        }
        if (path.contains(name)) {
            return leave(name, "they refer to each other in a circle");
        }
        if (path.size() >= MAX_DEPTH) {
            return leave(name, "references can be at most " + MAX_DEPTH + " deep");
        }
        String value = valueOf(name);
        inserted += value.length();
        return inserted <= MAX_INSERTED
                ? Optional.of(value)
                : leave(name, "references can add at most " + MAX_INSERTED + " characters in all");
    }

    private Optional<String> leave(String name, String why) {
        onProblem.accept(
                "%s is not filled into %s: %s".formatted(Problems.quote(name), Problems.quote(path.getLast()), why));
        return outside.apply(name);
    }
}
