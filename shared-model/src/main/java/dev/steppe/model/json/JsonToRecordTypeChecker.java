package dev.steppe.model.json;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.lang.reflect.Type;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Checks JSON against a record type, reports what does not fit, and keeps the rest. */
final class JsonToRecordTypeChecker {
    private JsonToRecordTypeChecker() {}

    /** Returns null for a value that is unset or does not fit. */
    static @Nullable JsonNode tidy(JsonNode json, Type type, Problems here) {
        Class<?> raw = RecordJsonFields.raw(type);
        if (raw == Object.class || raw == JsonNode.class) {
            return json;
        }
        if (json.isNull()) {
            return null;
        }
        if (raw.isRecord()) {
            return json.isObject()
                    ? record(json, RecordJsonFields.of(raw), here)
                    : typeMismatch(json, "an object", here);
        }
        if (raw == List.class) {
            return json.isArray()
                    ? list(json, RecordJsonFields.content(type), here)
                    : typeMismatch(json, "a list", here);
        }
        if (raw == Map.class) {
            return json.isObject()
                    ? map(json, RecordJsonFields.content(type), here)
                    : typeMismatch(json, "an object", here);
        }
        return raw.isEnum() ? constant(json, RecordJsonFields.constants(raw).keySet(), here) : scalar(json, raw, here);
    }

    private static JsonNode record(JsonNode json, RecordJsonFields shape, Problems here) {
        ObjectNode kept = Json.object();
        for (Map.Entry<String, JsonNode> entry : json.properties()) {
            RecordJsonFields.Field field = shape.field(entry.getKey());
            if (field != null) {
                JsonNode value = tidy(entry.getValue(), field.type(), here.at(field.name()));
                if (value != null && !value.isNull()) {
                    kept.set(field.name(), value);
                }
            } else if (!isUnset(entry.getValue())) {
                List<String> known = shape.fields().stream()
                        .map(RecordJsonFields.Field::name)
                        .toList();
                here.at(entry.getKey()).warn("unknown key, ignored" + Spelling.didYouMean(entry.getKey(), known));
            }
        }
        return kept;
    }

    /** Clients send every field they know, set or not; an unset one that Steppe lacks is not worth a warning. */
    private static boolean isUnset(JsonNode value) {
        return value.isNull() || "".equals(value.stringValue(null));
    }

    private static JsonNode list(JsonNode json, Type itemType, Problems here) {
        ArrayNode kept = JsonNodeFactory.instance.arrayNode(json.size());
        for (int index = 0; index < json.size(); index++) {
            JsonNode item = tidy(json.get(index), itemType, here.at(index));
            if (item == null && json.get(index).isNull()) {
                here.at(index).unreadable("cannot be null; remove it from the list");
            }
            if (item != null) {
                kept.add(item);
            } else if (RecordJsonFields.raw(itemType).isRecord()) {
                kept.addObject(); // a placeholder, so that later items keep their indexes
            }
        }
        return kept;
    }

    private static JsonNode map(JsonNode json, Type valueType, Problems here) {
        ObjectNode kept = Json.object();
        for (Map.Entry<String, JsonNode> entry : json.properties()) {
            JsonNode value = tidy(entry.getValue(), valueType, here.at(entry.getKey()));
            if (value != null) {
                kept.set(entry.getKey(), value);
            }
        }
        return kept;
    }

    private static @Nullable JsonNode constant(JsonNode json, Set<String> names, Problems here) {
        String name = json.stringValue(null);
        if (name == null || !(name.isEmpty() || names.contains(name))) {
            return typeMismatch(json, "one of " + String.join(", ", names), here);
        }
        return name.isEmpty() ? null : json;
    }

    private static @Nullable JsonNode scalar(JsonNode json, Class<?> type, Problems here) {
        boolean whole = json.isIntegralNumber() && json.canConvertToLong();
        if (type == String.class) {
            return json.isString() ? json : typeMismatch(json, "text", here);
        }
        if (type == boolean.class || type == Boolean.class) {
            return json.isBoolean() ? json : typeMismatch(json, "true or false", here);
        }
        if (type == int.class || type == Integer.class) {
            return whole && json.canConvertToInt()
                    ? json
                    : typeMismatch(json, "a whole number that fits in 32 bits", here);
        }
        if (type == long.class || type == Long.class) {
            return whole ? json : typeMismatch(json, "a whole number that fits in 64 bits", here);
        }
        if (type == double.class || type == Double.class) {
            return json.isNumber() ? json : typeMismatch(json, "a number", here);
        }
        if (type == Duration.class) {
            // A job file's bare number arrives as nanoseconds, whichever command read the file.
            if (whole
                    && json.longValue() > 0
                    && json.longValue() < Duration.ofMillis(1).toNanos()) {
                here.warn("is %1$d nanoseconds; if seconds are meant, write \"%1$ds\" in a job file"
                        .formatted(json.longValue()));
            }
            return whole ? json : typeMismatch(json, "a whole number of nanoseconds (5 s is 5000000000)", here);
        }
        if (type == Instant.class) {
            return whole || isTimestamp(json) ? json : typeMismatch(json, "a time such as 2030-01-31T12:00:00Z", here);
        }
        throw new IllegalArgumentException("no JSON form for " + type);
    }

    private static boolean isTimestamp(JsonNode json) {
        try {
            Instant.parse(json.stringValue(""));
            return true;
        } catch (DateTimeException e) {
            return false;
        }
    }

    private static @Nullable JsonNode typeMismatch(JsonNode json, String expected, Problems here) {
        String found = json.isObject()
                ? "an object"
                : json.isArray() ? "a list" : json.isString() ? Problems.quote(json.asString()) : json.toString();
        here.unreadable("must be " + expected + ", but is " + found);
        return null;
    }
}
