package dev.steppe.model.internal.driver;

import dev.steppe.model.Problems;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A task's {@code config}, or a block within it. Its shape was checked on submission; interpolated values were not. */
public record DockerTaskConfig(Map<?, ?> values) {
    /** A setting that cannot work, however often it is tried. */
    public static final class InvalidConfigException extends RuntimeException {
        private static final long serialVersionUID = 1;

        public InvalidConfigException(String message) {
            super(message);
        }
    }

    /** Null when unset, which is also how the engine's requests leave a field out. */
    public @Nullable String find(String key) {
        return text(key).isEmpty() ? null : text(key);
    }

    public String text(String key) {
        return asText(values.get(key));
    }

    public boolean flag(String key) {
        if (!Set.of("", "true", "false").contains(text(key))) {
            throw new InvalidConfigException(key + " must be true or false, but is " + Problems.quote(text(key)));
        }
        return text(key).equals("true");
    }

    public long number(String key, long unset) {
        return text(key).isEmpty() ? unset : number(key, text(key));
    }

    public static long number(String key, String text) {
        if (!text.matches("-?\\d{1,18}")) {
            throw new InvalidConfigException(key + " must be a whole number, but is " + Problems.quote(text));
        }
        return Long.parseLong(text);
    }

    public List<String> texts(String key) {
        return items(key).stream().map(DockerTaskConfig::asText).toList();
    }

    public List<DockerTaskConfig> blocks(String key) {
        return items(key).stream()
                .filter(Map.class::isInstance)
                .map(block -> new DockerTaskConfig((Map<?, ?>) block))
                .toList();
    }

    /** All blocks of this name as one. */
    public DockerTaskConfig block(String key) {
        Map<Object, @Nullable Object> merged = new LinkedHashMap<>();
        blocks(key).forEach(block -> merged.putAll(block.values()));
        return new DockerTaskConfig(merged);
    }

    public Map<String, String> pairs(String key) {
        Map<String, String> pairs = new LinkedHashMap<>();
        block(key).values().forEach((name, value) -> pairs.put(String.valueOf(name), asText(value)));
        return pairs;
    }

    private List<?> items(String key) {
        Object value = values.get(key);
        return value instanceof List<?> list ? list : value instanceof Map ? List.of(value) : List.of();
    }

    private static String asText(@Nullable Object value) {
        return value instanceof Number number
                ? new BigDecimal(number.toString()).stripTrailingZeros().toPlainString()
                : Objects.toString(value, "");
    }

    /** The values may hold a registry's password. */
    @Override
    public String toString() {
        return "DockerTaskConfig" + values.keySet();
    }
}
