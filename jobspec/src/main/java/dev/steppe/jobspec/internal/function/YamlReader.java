package dev.steppe.jobspec.internal.function;

import dev.steppe.jobspec.internal.source.Budget;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.value.Mapping;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Sequence;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.io.StringReader;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.events.SequenceStartEvent;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;

/** {@code yamldecode}. It builds values straight from parser events, so no tag can make it construct an object. */
final class YamlReader {
    private static final String CORE_TAG = "tag:yaml.org,2002:";
    private static final int LONGEST_TEXT = 1024 * 1024;

    private final Parser events;
    private final Budget budget;
    private final Map<String, Value> anchors = new HashMap<>();

    private YamlReader(String text, Budget budget) {
        events = new ParserImpl(new StreamReader(new StringReader(text)), new LoaderOptions());
        this.budget = budget;
    }

    static Value read(String text, Budget budget) {
        if (text.length() > LONGEST_TEXT) {
            throw HclError.limit("the YAML is longer than the limit of " + LONGEST_TEXT + " characters");
        }
        try {
            return new YamlReader(text, budget).document();
        } catch (YAMLException | IllegalArgumentException e) {
            throw HclError.of(
                    "malformed YAML: " + String.valueOf(e.getMessage()).replaceAll("\\s+", " "));
        }
    }

    private Value document() {
        events.getEvent();
        if (!events.getEvent().is(Event.ID.DocumentStart)) {
            throw HclError.of("the YAML text is empty");
        }
        Value value = node(1);
        events.getEvent();
        if (!events.checkEvent(Event.ID.StreamEnd)) {
            throw HclError.of("the YAML holds more than one document");
        }
        return value;
    }

    private Value node(int depth) {
        HclLimits.requireNesting(depth);
        budget.step();
        NodeEvent event = (NodeEvent) events.getEvent();
        if (event instanceof AliasEvent) {
            Value value = anchors.get(event.getAnchor());
            if (value == null) {
                throw HclError.of("the anchor " + Problems.quote(event.getAnchor()) + " is used before it is complete");
            }
            budget.spend(value.size());
            return value;
        }
        Value value = event instanceof ScalarEvent scalar
                ? scalar(scalar)
                : event instanceof SequenceStartEvent ? sequence(depth) : mapping(depth);
        if (event.getAnchor() != null) {
            anchors.put(event.getAnchor(), value);
        }
        return value;
    }

    private Value sequence(int depth) {
        List<Value> items = new ArrayList<>();
        while (!ends()) {
            items.add(node(depth + 1));
        }
        return Sequence.tuple(items);
    }

    private Value mapping(int depth) {
        Map<String, Value> entries = new TreeMap<>();
        while (!ends()) {
            String key = node(depth + 1).asText();
            Value value = node(depth + 1);
            if (key.equals("<<")) {
                List<Value> merged = value instanceof Sequence several ? several.items() : List.of(value);
                merged.forEach(it -> it.asMap().forEach(entries::putIfAbsent));
            } else {
                entries.put(key, value);
            }
        }
        return Mapping.object(entries);
    }

    private boolean ends() {
        boolean ends = events.peekEvent() instanceof CollectionEndEvent;
        if (ends) {
            events.getEvent();
        }
        return ends;
    }

    private static Value scalar(ScalarEvent scalar) {
        String text = scalar.getValue();
        if (scalar.getTag() == null) {
            return scalar.isPlain() ? plain(text) : Value.of(text);
        }
        return switch (scalar.getTag().replace(CORE_TAG, "!!")) {
            case "!!str", "!!binary" -> Value.of(text);
            case "!!int", "!!float" -> plain(text).asNumber();
            case "!!bool" -> Value.of(plain(text).asBool());
            case "!!null", "!!timestamp" -> plain(text);
            default -> throw HclError.of("the tag " + Problems.quote(scalar.getTag()) + " is not supported");
        };
    }

    private static Value plain(String text) {
        return switch (text) {
            case "", "~", "null", "Null", "NULL" -> Value.ofNull();
            case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE" -> Value.of(true);
            case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE" -> Value.of(false);
            default -> "+-.0123456789".indexOf(text.charAt(0)) < 0 ? Value.of(text) : numberOrTime(text);
        };
    }

    private static Value numberOrTime(String text) {
        String digits = text.replace("_", "");
        if (digits.matches("0x\\p{XDigit}{1,64}|0o[0-7]{1,64}|0b[01]{1,64}")) {
            return Num.of(new BigInteger(
                    digits.substring(2), digits.charAt(1) == 'x' ? 16 : digits.charAt(1) == 'o' ? 8 : 2));
        }
        return Num.parse(digits).map(Value.class::cast).orElseGet(() -> Value.of(asTimestamp(text)));
    }

    private static String asTimestamp(String text) {
        String whole = text.length() == "2030-01-31".length() ? text + "T00:00:00Z" : text.replace(' ', 'T');
        try {
            return TimeFunctions.rfc3339(OffsetDateTime.parse(text.contains(" ") ? whole + "Z" : whole));
        } catch (DateTimeException _) {
            return text;
        }
    }
}
