package dev.steppe.kit.http;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.ErrorDetail;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;

/** Writes replies, for the code that does not simply return one from a controller. */
public final class ResponseWriter {
    static final String TEXT = "text/plain;charset=utf-8";

    private ResponseWriter() {}

    /** A {@code Stream} in the value is sent as an array, and is never held whole. */
    public static void json(HttpServletRequest request, HttpServletResponse response, @Nullable Object value)
            throws IOException {
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        String pretty = request.getQueryString() == null ? null : request.getParameter("pretty");
        PerRequestExpensiveReadThrottle throttle = PerRequestExpensiveReadThrottle.of(request);
        if (throttle != null && !RequestPathClassifier.isRead(request)) {
            // A write has been applied by now, so its reply must not be refused.
            throttle.end();
            throttle = null;
        }
        BufferedResponseBodyStream body = new BufferedResponseBodyStream(response, throttle);
        JsonMapper mapper = RequestPathClassifier.isInternal(request) ? Json.MAPPER : PublicJson.MAPPER;
        if (pretty == null || pretty.equals("false") || pretty.equals("0")) {
            mapper.writeValue(body, value);
        } else {
            mapper.writerWithDefaultPrettyPrinter().writeValue(body, value);
            body.write('\n');
        }
        body.finish();
    }

    public static void refuse(HttpServletResponse response, Refusal refusal) throws IOException {
        if (refusal.kind() == Refusal.Kind.OVERLOADED || refusal.kind() == Refusal.Kind.UNAVAILABLE) {
            response.setHeader(HttpHeaders.RETRY_AFTER, "1");
        }
        // A code that came from another service, such as its internal error, may not go with this reply's status.
        int status = refusal.kind().status();
        if (!refusal.summary().equals(refusal.getMessage())) {
            response.setHeader(ErrorDetail.HEADER, ErrorDetail.encode(refusal.getMessage()));
        }
        text(response, status, ErrorCode.of(status, refusal.code().wireName()), refusal.summary());
    }

    static void text(HttpServletResponse response, int status, String message) throws IOException {
        text(response, status, ErrorCode.of(status), message);
    }

    public static void text(HttpServletResponse response, int status, ErrorCode code, String message)
            throws IOException {
        response.resetBuffer();
        response.setStatus(status);
        response.setHeader(ErrorCode.HEADER, code.wireName());
        response.setContentType(TEXT);
        // The text may quote the request, and a browser must not take it for a page.
        response.setHeader("X-Content-Type-Options", "nosniff");
        bytes(response, message.getBytes(StandardCharsets.UTF_8));
    }

    static void bytes(HttpServletResponse response, byte[] body) throws IOException {
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}
