package dev.steppe.kit.http;

import dev.steppe.model.Limits;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;

/** Reads request bodies within {@link Limits#BODY_BYTES}. */
public final class Bodies {
    private Bodies() {}

    public static byte[] read(HttpServletRequest request) {
        long declared = request.getContentLengthLong();
        if (declared > Limits.BODY_BYTES) {
            throw tooLarge();
        }
        try {
            byte[] body = request.getInputStream().readNBytes(declared < 0 ? Limits.BODY_BYTES + 1 : (int) declared);
            if (body.length > Limits.BODY_BYTES) {
                throw tooLarge();
            }
            return body;
        } catch (IOException _) {
            throw Refusal.invalid("the request body ended before it was complete");
        }
    }

    private static Refusal tooLarge() {
        return new Refusal(
                Refusal.Kind.TOO_LARGE,
                "the request body is too large: the limit is %d MiB".formatted(Limits.BODY_BYTES >> 20));
    }
}
