package dev.steppe.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** The header with an error's whole message, sent when the body has to be a fixed text. It is URL-encoded UTF-8. */
public final class ErrorDetail {
    public static final String HEADER = "X-Steppe-Error-Detail";

    /** Encoded, this many characters still leave room within the 8 KB that a reply's headers may take. */
    private static final int MAX_LENGTH = 500;

    private ErrorDetail() {}

    public static String encode(String message) {
        return URLEncoder.encode(message.substring(0, Math.min(message.length(), MAX_LENGTH)), UTF_8)
                .replace("+", "%20");
    }

    /** The message to show for an error reply. */
    public static String messageOf(String body, @Nullable String header) {
        try {
            return header == null ? body : URLDecoder.decode(header, UTF_8);
        } catch (IllegalArgumentException _) {
            return body;
        }
    }
}
