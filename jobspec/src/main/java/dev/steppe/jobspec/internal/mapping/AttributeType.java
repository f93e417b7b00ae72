package dev.steppe.jobspec.internal.mapping;

import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.NumberValue;
import dev.steppe.model.Durations;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** The type of an attribute, and its conversion to JSON. */
public enum AttributeType {
    STRING,
    INTEGER,
    BOOL,
    /** Text such as {@code 30s}, or nanoseconds. */
    DURATION,
    STRING_LIST,
    INTEGER_LIST;

    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    JsonNode convert(HclValue value) {
        return switch (this) {
            case STRING -> NODES.stringNode(value.asText());
            case INTEGER -> NODES.numberNode(value.asNumber().toLong());
            case BOOL -> NODES.booleanNode(value.asBool());
            case DURATION -> NODES.numberNode(nanoseconds(value));
            case STRING_LIST -> STRING.convertEach(value);
            case INTEGER_LIST -> INTEGER.convertEach(value);
        };
    }

    private ArrayNode convertEach(HclValue list) {
        ArrayNode items = NODES.arrayNode();
        list.asList().forEach(item -> items.add(convert(item)));
        return items;
    }

    Object zero() {
        return switch (this) {
            case STRING -> "";
            case INTEGER, DURATION -> 0L;
            case BOOL -> false;
            case STRING_LIST, INTEGER_LIST -> List.of();
        };
    }

    private static long nanoseconds(HclValue value) {
        if (value instanceof NumberValue number) {
            return number.toLong();
        }
        return Durations.parse(value.asText())
                .orElseThrow(() -> value.mismatch("a duration with a unit (ms, s, m or h), such as \"30s\""))
                .toNanos();
    }
}
