package dev.steppe.kit.client;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.json.Json;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.InputStreamEntity;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.UriUtils;

/** One request to another service. It is built by one thread, and its methods change it in place. */
public final class InternalHttpRequest {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);

    private final String method;
    private final StringBuilder target;
    private final Map<String, String> headers = new LinkedHashMap<>();
    private @Nullable HttpEntity body;
    private @Nullable InternalCallAuthHeaders credential;
    private Duration timeout = DEFAULT_TIMEOUT;
    private Duration parkedFor = Duration.ZERO;
    private boolean idempotent;
    private boolean eventStream;
    private boolean prefersLeader = true;

    private InternalHttpRequest(String method, String target) {
        this.method = method;
        this.target = new StringBuilder(target);
        this.idempotent = method.equals("GET") || method.equals("HEAD");
    }

    /** {@code target} is a path, already escaped, with or without a query. */
    public static InternalHttpRequest of(String method, String target) {
        return new InternalHttpRequest(method, target);
    }

    public static InternalHttpRequest get(String target) {
        return of("GET", target);
    }

    public static InternalHttpRequest post(String target, Object json) {
        return of("POST", target).body(Json.bytes(json));
    }

    /** Escapes a user's text for use as one segment of a path. */
    public static String segment(String text) {
        return UriUtils.encode(text, StandardCharsets.UTF_8);
    }

    public InternalHttpRequest query(String name, Object value) {
        target.append(target.indexOf("?") < 0 ? '?' : '&');
        target.append(segment(name)).append('=').append(segment(value.toString()));
        return this;
    }

    public InternalHttpRequest header(String name, String value) {
        headers.put(name, value);
        return this;
    }

    public InternalHttpRequest body(byte[] bytes) {
        body = new ByteArrayEntity(bytes, null);
        return this;
    }

    /** Streams the body, so the request cannot be retried. The length is -1 if unknown. */
    public InternalHttpRequest body(InputStream stream, long length) {
        body = new InputStreamEntity(stream, length, null);
        return this;
    }

    /** Presents this credential and not the client's own. */
    public InternalHttpRequest as(InternalCallAuthHeaders other) {
        credential = other;
        return this;
    }

    /** Says that applying the call twice does no harm, so it is retried like a read. */
    public InternalHttpRequest idempotent() {
        idempotent = true;
        return this;
    }

    /** With true, the call goes to the first scheduler in the client's shuffled order that answers, leader or not. */
    public InternalHttpRequest toAnyScheduler(boolean any) {
        prefersLeader = !any;
        return this;
    }

    /** The read timeout. It is added to any time for which the request may be parked. */
    public InternalHttpRequest timeout(Duration readTimeout) {
        timeout = readTimeout;
        return this;
    }

    /** Marks a long poll or a stream, which the other side may hold for this long. */
    public InternalHttpRequest parkedFor(Duration wait) {
        parkedFor = wait;
        return this;
    }

    /** Marks the reply as an endless stream, which gets a small receive buffer because its reader may stall. */
    void markEventStream() {
        eventStream = true;
    }

    boolean prefersLeader() {
        return prefersLeader;
    }

    boolean isEventStream() {
        return eventStream;
    }

    String method() {
        return method;
    }

    String target() {
        return target.toString();
    }

    Map<String, String> headers() {
        return headers;
    }

    @Nullable
    HttpEntity entity() {
        return body;
    }

    InternalCallAuthHeaders credentialOrElse(InternalCallAuthHeaders fallback) {
        return requireNonNullElse(credential, fallback);
    }

    Duration readTimeout() {
        return timeout.plus(parkedFor);
    }

    boolean isParked() {
        return parkedFor.isPositive();
    }

    boolean isIdempotent() {
        return idempotent;
    }

    boolean isRepeatable() {
        return body == null || body.isRepeatable();
    }
}
