package dev.steppe.kit.http;

import dev.steppe.model.Limits;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Reads request bodies within {@link Limits#BODY_BYTES}. Large bodies share a budget, so they cannot fill the heap. */
public final class RequestBodyReader {
    private static final int SMALL_BYTES = 128 * 1024;
    private static final Duration BUDGET_TIMEOUT = Duration.ofSeconds(10);
    static final String BODY_ATTRIBUTE = RequestBodyReader.class.getName() + ".read";
    private static final String RESERVED_BYTES_ATTRIBUTE = RequestBodyReader.class.getName();

    /**
     * One permit for each byte, shared by all services in the JVM. It is small because a parsed body is many times its
     * size.
     */
    private static final Semaphore MEMORY_BUDGET = new Semaphore(
            Math.clamp(Runtime.getRuntime().maxMemory() / 32, 2 * Limits.BODY_BYTES, Integer.MAX_VALUE), true);

    private RequestBodyReader() {}

    /** Reading a body again gives the same bytes. */
    public static byte[] read(HttpServletRequest request) {
        if (request.getAttribute(BODY_ATTRIBUTE) instanceof byte[] body) {
            return body;
        }
        byte[] body = receive(request);
        request.setAttribute(BODY_ATTRIBUTE, body);
        return body;
    }

    private static byte[] receive(HttpServletRequest request) {
        long declared = request.getContentLengthLong();
        if (declared > Limits.BODY_BYTES) {
            throw tooLarge();
        }
        int maxLength = declared < 0 ? Limits.BODY_BYTES + 1 : (int) declared;
        try {
            InputStream in = request.getInputStream();
            byte[] start = in.readNBytes(Math.min(maxLength, SMALL_BYTES));
            if (start.length < SMALL_BYTES) {
                return start;
            }
            reserveMemory(request, maxLength);
            byte[] body = Arrays.copyOf(start, maxLength);
            int length = start.length + in.readNBytes(body, start.length, maxLength - start.length);
            if (length > Limits.BODY_BYTES) {
                throw tooLarge();
            }
            return length == maxLength ? body : Arrays.copyOf(body, length);
        } catch (IOException _) {
            throw Refusal.invalid("the request body ended before it was complete");
        }
    }

    /** Called when the request has been answered. */
    static void release(HttpServletRequest request) {
        if (request.getAttribute(RESERVED_BYTES_ATTRIBUTE) instanceof Integer bytes) {
            MEMORY_BUDGET.release(bytes);
        }
    }

    private static void reserveMemory(HttpServletRequest request, int bytes) {
        try {
            if (MEMORY_BUDGET.tryAcquire(bytes, BUDGET_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                request.setAttribute(RESERVED_BYTES_ATTRIBUTE, bytes);
                return;
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        throw new Refusal(Refusal.Kind.OVERLOADED, "too many large requests at once; try again shortly");
    }

    private static Refusal tooLarge() {
        return new Refusal(
                Refusal.Kind.TOO_LARGE,
                "the request body is too large: the limit is %d MiB".formatted(Limits.BODY_BYTES >> 20));
    }
}
