package dev.steppe.driver;

import dev.steppe.model.job.VariableReferences;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The variables that a task or a group can refer to.
 *
 * @param variables the process's environment
 * @param properties {@code node.*}, {@code attr.*} and {@code meta.*}, which only interpolation sees
 */
public record TaskEnvironment(Map<String, String> variables, Map<String, String> properties) {

    public Optional<String> lookUp(String name) {
        return Optional.ofNullable(variables.getOrDefault(name, properties.get(name)));
    }

    /** Replaces each known {@code ${name}}. An unknown one stays, for a shell to expand; {@code $${name}} escapes. */
    public String interpolate(String text) {
        return VariableReferences.interpolate(text, this::lookUp);
    }

    /** Interpolates every string in a driver's configuration, keys included. */
    public Map<String, Object> interpolate(Map<?, ?> config) {
        Map<String, Object> result = new LinkedHashMap<>();
        config.forEach((key, value) -> {
            if (value != null) {
                result.put(interpolate(String.valueOf(key)), interpolateValue(value));
            }
        });
        return result;
    }

    /** This environment with more variables, which win over those that it has. */
    public TaskEnvironment with(Map<String, String> more) {
        Map<String, String> all = new TreeMap<>(variables);
        all.putAll(more);
        return new TaskEnvironment(all, properties);
    }

    private Object interpolateValue(Object value) {
        return switch (value) {
            case String text -> interpolate(text);
            case Map<?, ?> block -> interpolate(block);
            case List<?> items ->
                items.stream()
                        .filter(Objects::nonNull)
                        .map(this::interpolateValue)
                        .toList();
            default -> value;
        };
    }

    @Override
    public String toString() {
        return "Environment" + variables.keySet();
    }
}
