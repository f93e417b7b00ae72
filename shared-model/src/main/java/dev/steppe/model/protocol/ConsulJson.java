package dev.steppe.model.protocol;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Reads an object in the body of a registration in Consul's API. Keys match in any case, with or without underscores, and
 * null is unset. Each mistake is refused under the field's name.
 */
public final class ConsulJson {
    private final String path;
    private final Map<String, Map.Entry<String, JsonNode>> unread = new LinkedHashMap<>();
    private final List<ConsulJson> parts = new ArrayList<>();
    private final boolean empty;

    private ConsulJson(String path, JsonNode json) {
        if (!json.isObject() && !json.isMissingNode()) {
            throw Refusal.invalid((path.isEmpty() ? "the body" : path) + " must be a JSON object");
        }
        this.path = path.isEmpty() ? "" : path + ".";
        this.empty = isUnset(json);
        json.properties().stream()
                .filter(field -> !field.getValue().isNull())
                .forEach(field -> unread.put(folded(field.getKey()), field));
    }

    public static ConsulJson of(byte[] body) {
        return new ConsulJson("", Json.parse(body));
    }

    /** Clients send every field that they know, so an object may hold only unset ones. */
    public boolean isEmpty() {
        return empty;
    }

    public String text(String field) {
        return text(field, take(field));
    }

    public String text(String field, String unset) {
        String text = text(field);
        return text.isEmpty() ? unset : text;
    }

    public int number(String field, int unset) {
        JsonNode value = expect(field, take(field), JsonNode::isInt, "a whole number");
        return value.isMissingNode() ? unset : value.intValue();
    }

    public boolean flag(String field) {
        return expect(field, take(field), JsonNode::isBoolean, "true or false").booleanValue(false);
    }

    /** Text such as {@code 10s}, or nanoseconds. Zero if unset. */
    public Duration duration(String field) {
        JsonNode value = take(field);
        Optional<Duration> read = isUnset(value)
                ? Optional.of(Duration.ZERO)
                : value.isInt() || value.isLong()
                        ? Optional.of(Duration.ofNanos(value.longValue()))
                        : Durations.parse(value.stringValue(""));
        return read.filter(duration -> !duration.isNegative())
                .orElseThrow(() -> mistake(field, "a duration such as \"10s\""));
    }

    public ServiceHealth status(String field, ServiceHealth unset) {
        return switch (text(field)) {
            case "" -> unset;
            case "passing" -> ServiceHealth.PASSING;
            case "warning" -> ServiceHealth.WARNING;
            case "critical" -> ServiceHealth.CRITICAL;
            default -> throw mistake(field, "passing, warning or critical");
        };
    }

    public List<String> texts(String field) {
        return texts(field, take(field));
    }

    public Map<String, String> pairs(String field) {
        return entries(field, value -> text(field, value));
    }

    public Map<String, List<String>> lists(String field) {
        return entries(field, value -> texts(field, value));
    }

    public ConsulJson object(String field) {
        return part(field, take(field));
    }

    /** The object in {@code one} and those in the list {@code many}, such as Check and Checks, but for empty ones. */
    public List<ConsulJson> objects(String one, String many) {
        Stream<ConsulJson> listed = expect(many, take(many), JsonNode::isArray, "a list")
                .valueStream()
                .map(item -> part(many, item));
        return Stream.concat(Stream.of(object(one)), listed)
                .filter(part -> !part.isEmpty())
                .toList();
    }

    /** For fields that clients echo back and that say nothing, such as indexes. */
    public void skip(String... fields) {
        Stream.of(fields).map(ConsulJson::folded).forEach(unread::remove);
    }

    /** Refuses any field, here or below, that is set and was not read. */
    public void requireAllRead() {
        for (Map.Entry<String, JsonNode> field : unread.values()) {
            if (!isUnset(field.getValue())) {
                throw Refusal.invalid("the field " + Problems.quote(path + field.getKey())
                        + " is unknown or not supported; remove it");
            }
        }
        parts.forEach(ConsulJson::requireAllRead);
    }

    private ConsulJson part(String field, JsonNode value) {
        parts.add(new ConsulJson(path + field, value));
        return parts.getLast();
    }

    private String text(String field, JsonNode value) {
        return expect(field, value, JsonNode::isString, "text").stringValue("");
    }

    private List<String> texts(String field, JsonNode value) {
        return expect(field, value, JsonNode::isArray, "a list")
                .valueStream()
                .map(item -> text(field, item))
                .toList();
    }

    private <T> Map<String, T> entries(String field, Function<JsonNode, T> read) {
        Map<String, T> entries = new TreeMap<>();
        expect(field, take(field), JsonNode::isObject, "an object")
                .properties()
                .forEach(entry -> entries.put(entry.getKey(), read.apply(entry.getValue())));
        return entries;
    }

    private JsonNode take(String field) {
        Map.Entry<String, JsonNode> found = unread.remove(folded(field));
        return found == null ? Json.MAPPER.missingNode() : found.getValue();
    }

    private JsonNode expect(String field, JsonNode value, Predicate<JsonNode> fits, String expected) {
        if (!value.isMissingNode() && !fits.test(value)) {
            throw mistake(field, expected);
        }
        return value;
    }

    private Refusal mistake(String field, String expected) {
        return Refusal.invalid(path + field + " must be " + expected);
    }

    private static boolean isUnset(JsonNode value) {
        return value.isContainer()
                ? value.valueStream().allMatch(ConsulJson::isUnset)
                : value.isMissingNode()
                        || value.isNull()
                        || Set.of("", "0", "0s", "false").contains(value.asString());
    }

    private static String folded(String key) {
        return key.replace("_", "").toLowerCase(Locale.ROOT);
    }
}
