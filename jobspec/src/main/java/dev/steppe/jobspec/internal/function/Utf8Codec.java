package dev.steppe.jobspec.internal.function;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.model.TextDecoder;
import java.nio.charset.StandardCharsets;

/** Strings to and from bytes. */
final class Utf8Codec {
    private Utf8Codec() {}

    static byte[] encode(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String decode(byte[] bytes, String what) {
        try {
            return TextDecoder.decodeExactly(what, bytes);
        } catch (TextDecoder.InvalidTextException _) {
            throw HclError.of(what + " is not UTF-8 text");
        }
    }
}
