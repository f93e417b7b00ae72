package dev.steppe.kit.client;

import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.CurrentRequestSocket;
import dev.steppe.kit.http.InProcessRequest;
import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.kit.monitoring.CurrentRequestId;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.hc.core5.http.Header;
import org.springframework.http.HttpHeaders;

/** Passes a request on to another service, and its reply back, as bytes. */
public final class HttpProxyRelay {
    private static final String FORWARDED_HEADER = "X-Steppe-Forwarded";
    private static final String INTERNAL_HEADER_PREFIX = "x-steppe-";
    private static final int BUFFER_BYTES = 8 * 1024;

    /** Above the longest wait that a scheduler grants a blocking query. */
    public static final Duration MAX_PARK_TIME = Duration.ofMinutes(11);

    /** Headers that describe one connection, or that each hop sets anew. Only the first hop checks the origin. */
    private static final Set<String> HOP_BY_HOP_HEADERS = Set.of(
            "accept-encoding",
            "connection",
            "content-length",
            "date",
            "expect",
            "host",
            "http2-settings",
            "keep-alive",
            "origin",
            "proxy-authenticate",
            "proxy-authorization",
            "sec-fetch-site",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade",
            "x-forwarded-for",
            "x-request-id");

    private HttpProxyRelay() {}

    /** Forwards a request from a follower to its leader, with the caller's credential and never the follower's. */
    public static void forward(FailoverSchedulerClient leader, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        InternalHttpRequest call = callFor(request).header(FORWARDED_HEADER, "true");
        for (String name : List.of(
                InternalCallAuthHeaders.ROLE_HEADER,
                InternalCallAuthHeaders.PROOF_HEADER,
                InternalCallAuthHeaders.NODE_HEADER)) {
            String value = request.getHeader(name);
            if (value != null) {
                call.header(name, value);
            }
        }
        copy(leader.open(call), response);
    }

    /** Whether a follower has forwarded this request already. Forwarding it again could loop. */
    public static boolean wasForwarded(HttpServletRequest request) {
        return request.getHeader(FORWARDED_HEADER) != null;
    }

    /**
     * Copies the request, without internal credentials. A snapshot is streamed; any other body is read into memory,
     * within the size limit.
     */
    public static InternalHttpRequest callFor(HttpServletRequest request) throws IOException {
        if (RequestPathClassifier.carriesSnapshot(request) && !RequestPathClassifier.isRead(request)) {
            return withoutBody(request).body(request.getInputStream(), request.getContentLengthLong());
        }
        return RequestPathClassifier.isRead(request)
                ? withoutBody(request)
                : callFor(request, RequestBodyReader.read(request));
    }

    /** As {@link #callFor(HttpServletRequest)}, for a request whose body has been read. */
    public static InternalHttpRequest callFor(HttpServletRequest request, byte[] body) throws IOException {
        return withoutBody(request).body(body);
    }

    /** What a service in this process gets in place of {@code call}. */
    static InProcessRequest inProcess(HttpServletRequest request, InternalHttpRequest call) {
        Map<String, String> headers = new HashMap<>(call.headers());
        headers.put(HttpHeaders.HOST, "127.0.0.1");
        CurrentRequestId.current().ifPresent(id -> headers.put(CurrentRequestId.HEADER, id));
        return new InProcessRequest(request, headers);
    }

    /** Sends {@code reply} on, each piece of a stream as it arrives, and closes it. */
    public static void copy(InternalHttpResponse reply, HttpServletResponse response) throws IOException {
        try (reply) {
            response.setStatus(reply.status());
            Set<String> seen = new HashSet<>();
            for (Header header : reply.headers()) {
                String name = header.getName().toLowerCase(Locale.ROOT);
                if (HOP_BY_HOP_HEADERS.contains(name)) {
                    continue;
                }
                if (seen.add(name)) {
                    response.setHeader(header.getName(), header.getValue());
                } else {
                    response.addHeader(header.getName(), header.getValue());
                }
            }
            copyBody(reply, response);
        }
    }

    /** Sends the body alone, for a caller that sets the status and headers itself. */
    public static void copyBody(InternalHttpResponse reply, HttpServletResponse response) throws IOException {
        long length = reply.length();
        boolean stream = length < 0;
        OutputStream out = response.getOutputStream();
        if (stream) {
            out.flush();
        } else {
            response.setContentLengthLong(length);
        }
        InputStream in = reply.body();
        byte[] buffer = new byte[stream ? BUFFER_BYTES : Math.clamp(length, 1, BUFFER_BYTES)];
        for (int count = read(in, buffer); count >= 0; count = read(in, buffer)) {
            out.write(buffer, 0, count);
            if (stream && !reply.hasBodyWaiting()) {
                out.flush();
            }
        }
    }

    private static int read(InputStream in, byte[] buffer) {
        try {
            return in.read(buffer);
        } catch (IOException _) {
            throw new Refusal(Refusal.Kind.OUTCOME_UNKNOWN, "the reply broke off before it was complete");
        }
    }

    private static InternalHttpRequest withoutBody(HttpServletRequest request) throws IOException {
        String query = request.getQueryString();
        InternalHttpRequest call = InternalHttpRequest.of(
                        request.getMethod(), request.getRequestURI() + (query == null ? "" : "?" + query))
                .as(InternalCallAuthHeaders.none());
        for (String name : Collections.list(request.getHeaderNames())) {
            String lowerCase = name.toLowerCase(Locale.ROOT);
            if (!HOP_BY_HOP_HEADERS.contains(lowerCase) && !lowerCase.startsWith(INTERNAL_HEADER_PREFIX)) {
                call.header(name, request.getHeader(name));
            }
        }
        CallerTokenAndAddressHeaders.forwardingHeaders(request).forEach(call::header);
        if (request.getRequestURI().equals(RequestPathClassifier.EVENT_STREAM)) {
            CurrentRequestSocket.current().prepareForEventStream();
            call.markEventStream();
        }
        return RequestPathClassifier.mayPark(request) ? call.parkedFor(MAX_PARK_TIME) : call;
    }
}
