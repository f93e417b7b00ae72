package dev.steppe.jobspec.internal.mapping;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Declares what one kind of block holds and what JSON it becomes. A name is given as {@code "kill_timeout"}, which
 * becomes {@code KillTimeout}, or with its own key, as {@code "port=PortLabel"}. Declare a stanza once, in a constant.
 */
public final class StanzaSchema {
    final Map<String, StanzaField> fields = new LinkedHashMap<>();
    final @Nullable String labelKey;
    private final Map<String, Object> defaults = new LinkedHashMap<>();
    private final Map<String, Object> canonicalDefaults = new LinkedHashMap<>();
    boolean keepsUnknownNames;
    private Consumer<ObjectNode> postProcessor = _ -> {};

    private StanzaSchema(@Nullable String labelKey) {
        this.labelKey = labelKey;
    }

    public static StanzaSchema stanza() {
        return new StanzaSchema(null);
    }

    public static StanzaSchema labelled(String key) {
        return new StanzaSchema(key);
    }

    /** Attributes that JSON leaves out when they are not set. */
    public StanzaSchema optional(AttributeType type, String... names) {
        return add(key -> new StanzaField.AttributeField(key, type, false), names);
    }

    /** Attributes that JSON shows as "", 0 or false when they are not set. */
    public StanzaSchema zeroIfUnset(AttributeType type, String... names) {
        for (String name : names) {
            defaults.put(keyOf(name), type.zero());
        }
        return optional(type, names);
    }

    public StanzaSchema required(AttributeType type, String name) {
        return add(key -> new StanzaField.AttributeField(key, type, true), name);
    }

    public StanzaSchema dictionary(AttributeType type, String... names) {
        return add(key -> new StanzaField.Dictionary(key, type), names);
    }

    public StanzaSchema freeForm(String name) {
        return add(StanzaField.FreeForm::new, name);
    }

    public StanzaSchema block(String name, StanzaSchema nested) {
        return add(key -> new StanzaField.Nested(key, nested, StanzaField.Cardinality.ONE), name);
    }

    public StanzaSchema blockList(String name, StanzaSchema nested) {
        return add(key -> new StanzaField.Nested(key, nested, StanzaField.Cardinality.LIST), name);
    }

    public StanzaSchema blocksByLabel(String name, StanzaSchema nested) {
        return add(key -> new StanzaField.Nested(key, nested, StanzaField.Cardinality.BY_LABEL), name);
    }

    /** A value that these keys have unless the block sets them. */
    public StanzaSchema defaultValue(Object value, String... keys) {
        Stream.of(keys).forEach(key -> defaults.put(key, value));
        return this;
    }

    /** A value that these keys have in the canonical form, unless the block or the model's defaults set them. */
    public StanzaSchema canonicalDefault(Object value, String... keys) {
        Stream.of(keys).forEach(key -> canonicalDefaults.put(key, value));
        return this;
    }

    /** Passes unknown names on to the JSON as they are, for validation to warn of, instead of refusing the file. */
    public StanzaSchema keepingUnknownNames() {
        keepsUnknownNames = true;
        return this;
    }

    /** Rearranges the decoded block, where its JSON has another shape than its HCL. */
    public StanzaSchema postProcess(Consumer<ObjectNode> step) {
        postProcessor = step;
        return this;
    }

    /** Adds the canonical values to a decoded block and to all within it. */
    public void canonicalize(ObjectNode block) {
        canonicalDefaults.forEach((key, _) -> {
            if (defaults.containsKey(key) && block.path(key).asString("").equals("0")) {
                block.remove(key); // The zero of a zeroIfUnset attribute means that it is not set.
            }
        });
        fill(block, canonicalDefaults);
        fill(block, defaults);
        for (StanzaField field : fields.values()) {
            if (field instanceof StanzaField.Nested nested && block.has(nested.key())) {
                JsonNode value = block.get(nested.key());
                Iterable<JsonNode> blocks = nested.count() == StanzaField.Cardinality.ONE ? List.of(value) : value;
                blocks.forEach(it -> nested.stanza().canonicalize((ObjectNode) it));
            }
        }
    }

    void finish(ObjectNode block) {
        postProcessor.accept(block);
        fill(block, defaults);
    }

    /** JSON keys match in any letter case, so an unknown name that is spelt like one would be taken for it. */
    boolean hasKey(String name) {
        return fields.values().stream().anyMatch(field -> field.key().equalsIgnoreCase(name));
    }

    String keyFor(String name) {
        StanzaField field = fields.get(name);
        return field == null ? name : field.key();
    }

    int labelCount() {
        return labelKey == null ? 0 : 1;
    }

    private static void fill(ObjectNode block, Map<String, Object> values) {
        values.forEach((key, value) -> {
            if (!block.has(key) || "".equals(block.get(key).stringValue(null))) {
                switch (value) {
                    case String text -> block.put(key, text);
                    case Boolean truth -> block.put(key, truth);
                    case Number number -> block.put(key, number.longValue());
                    case Duration duration -> block.put(key, duration.toNanos());
                    case List<?> _ -> block.putArray(key);
                    default -> block.putObject(key);
                }
            }
        });
    }

    private StanzaSchema add(Function<String, StanzaField> field, String... names) {
        for (String name : names) {
            fields.put(name.contains("=") ? name.substring(0, name.indexOf('=')) : name, field.apply(keyOf(name)));
        }
        return this;
    }

    private static String keyOf(String name) {
        if (name.contains("=")) {
            return name.substring(name.indexOf('=') + 1);
        }
        StringBuilder key = new StringBuilder();
        for (String word : name.split("_", -1)) {
            key.append(Character.toUpperCase(word.charAt(0))).append(word, 1, word.length());
        }
        return key.toString();
    }
}
