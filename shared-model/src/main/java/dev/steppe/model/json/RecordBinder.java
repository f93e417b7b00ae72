package dev.steppe.model.json;

import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Builds deeply immutable values from a tree that {@link JsonToRecordTypeChecker} has checked. */
final class RecordBinder {
    private RecordBinder() {}

    static @Nullable Object bind(JsonNode json, Type type) {
        Class<?> raw = RecordJsonFields.raw(type);
        if (raw == String.class) {
            return json.stringValue("");
        }
        if (raw.isRecord()) {
            return record(json, RecordJsonFields.of(raw));
        }
        if (raw == List.class) {
            return list(json, RecordJsonFields.content(type));
        }
        if (raw == Map.class) {
            return map(json, RecordJsonFields.content(type));
        }
        if (raw.isEnum()) {
            return RecordJsonFields.constants(raw).getOrDefault(json.stringValue(""), raw.getEnumConstants()[0]);
        }
        if (raw == Object.class) {
            return untyped(json);
        }
        return raw == JsonNode.class ? json : scalar(json, raw);
    }

    static Object record(JsonNode json, RecordJsonFields shape) {
        @Nullable Object[] values = new Object[shape.fields().size()];
        for (int index = 0; index < values.length; index++) {
            RecordJsonFields.Field field = shape.fields().get(index);
            JsonNode value = json.hasNonNull(field.name()) ? json.get(field.name()) : MissingNode.getInstance();
            values[index] = value.isMissingNode() && field.nullable() ? null : bind(value, field.type());
        }
        try {
            return shape.constructor().newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "cannot build " + shape.constructor().getName(), e);
        }
    }

    private static Object list(JsonNode json, Type itemType) {
        return json.isEmpty()
                ? List.of()
                : json.valueStream().map(item -> bind(item, itemType)).toList();
    }

    private static Object map(JsonNode json, Type valueType) {
        if (json.isEmpty()) {
            return Map.of();
        }
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        json.properties().forEach(entry -> values.put(entry.getKey(), bind(entry.getValue(), valueType)));
        return Collections.unmodifiableMap(values);
    }

    private static @Nullable Object untyped(JsonNode json) {
        if (json.isContainer()) {
            return json.isObject() ? map(json, Object.class) : list(json, Object.class);
        }
        // Go's clients hold every untyped number as a float, and write 80 back as 80.0. That must not be a change.
        if (json.isNumber() && json.canConvertToExactIntegral() && json.canConvertToLong()) {
            if (json.canConvertToInt()) {
                return json.intValue();
            }
            return json.longValue();
        }
        return json.isString() ? json.stringValue() : Json.MAPPER.treeToValue(json, Object.class);
    }

    private static Object scalar(JsonNode json, Class<?> type) {
        if (type == boolean.class || type == Boolean.class) {
            return json.booleanValue(false);
        }
        if (type == int.class || type == Integer.class) {
            return json.intValue(0);
        }
        if (type == long.class || type == Long.class) {
            return json.longValue(0);
        }
        if (type == Duration.class) {
            return Duration.ofNanos(json.longValue(0));
        }
        if (type == Instant.class) {
            return json.isString() ? Instant.parse(json.stringValue()) : Instant.EPOCH.plusNanos(json.longValue(0));
        }
        return json.asDouble(0);
    }
}
