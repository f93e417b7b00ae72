package dev.steppe.model.protocol;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.math.BigInteger;
import java.util.Base64;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A key as Consul's API shows it. {@code value} is in base64, and null when it is empty or left out. */
public record KeyValuePair(
        long lockIndex,
        String key,
        BigInteger flags,
        @Nullable String value,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) String session,
        long createIndex,
        long modifyIndex) {
    public static final int MAX_KEY_LENGTH = 1_024;
    public static final int MAX_VALUE_BYTES = 512 * 1024;

    /** Whether a key is short enough, and a URL can name it. */
    public static boolean isValidKey(String key) {
        String path = "/" + key + (key.endsWith("/") ? "" : "/");
        return key.length() <= MAX_KEY_LENGTH
                && Stream.of("//", "/./", "/../", "\0").noneMatch(path::contains);
    }

    public byte[] bytes() {
        return value == null ? new byte[0] : Base64.getDecoder().decode(value);
    }

    public KeyValuePair withoutValue() {
        return new KeyValuePair(lockIndex, key, flags, null, session, createIndex, modifyIndex);
    }
}
