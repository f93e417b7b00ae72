package dev.steppe.model;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** The one place where users' files become text. Bytes that are not valid are refused, never replaced. */
public final class TextDecoder {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    /** The message names the file, the line and the encoding. It quotes nothing, since the file may hold secrets. */
    public static final class InvalidTextException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private InvalidTextException(String message) {
            super(message, null, false, false);
        }

        @Override
        public String getMessage() {
            return String.valueOf(super.getMessage());
        }
    }

    private TextDecoder() {}

    /**
     * A file as an editor saves it: UTF-8, unless a byte order mark says UTF-16. The mark is dropped.
     *
     * @param name what the error calls the file
     * @throws InvalidTextException if the bytes are not valid in that encoding
     */
    public static String decode(String name, byte[] bytes) {
        int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
        Charset charset = mark == 0xFEFF || mark == 0xFFFE ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8;
        return withoutByteOrderMark(decode(name, bytes, charset));
    }

    /** UTF-8 that must encode to the same bytes again, so a byte order mark stays. */
    public static String decodeExactly(String name, byte[] bytes) {
        return decode(name, bytes, StandardCharsets.UTF_8);
    }

    /** For text that is about to be parsed, and that was decoded exactly or arrived as text. */
    public static String withoutByteOrderMark(String text) {
        return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    }

    private static String decode(String name, byte[] bytes, Charset charset) {
        CharBuffer text = CharBuffer.allocate(bytes.length);
        boolean malformed =
                charset.newDecoder().decode(ByteBuffer.wrap(bytes), text, true).isError();
        text.flip();
        if (malformed) {
            long line = 1 + text.chars().filter(c -> c == '\n').count();
            throw new InvalidTextException(
                    "%s:%d: this line is not %s; save the file as UTF-8".formatted(name, line, charset));
        }
        return text.toString();
    }
}
