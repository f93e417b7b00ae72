package dev.steppe.gotemplate;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A map as Go types it: a missing key gives {@code zero}, and a method hides a key of the same name. */
public record GoTypedMap(
        SortedMap<String, ?> entries, @Nullable Object zero, Map<String, TemplateFunction> methods) {
    public static GoTypedMap ofStrings(Map<String, String> entries) {
        return new GoTypedMap(new TreeMap<>(entries), "", Map.of());
    }
}
