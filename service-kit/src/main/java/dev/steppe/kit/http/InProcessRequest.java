package dev.steppe.kit.http;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A request as a service in the same process gets it: with the headers and the body that a socket would have carried, and
 * none of the attributes of the service that passes it on. No client can make one.
 */
public final class InProcessRequest extends HttpServletRequestWrapper {
    private static final String MARK = InProcessRequest.class.getName();

    private final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Object> attributes = new HashMap<>();

    public InProcessRequest(HttpServletRequest received, Map<String, String> headers) {
        super(received);
        this.headers.putAll(headers);
        attributes.put(MARK, true);
        attributes.put(
                RequestBodyReader.BODY_ATTRIBUTE,
                RequestPathClassifier.isRead(received) ? new byte[0] : RequestBodyReader.read(received));
    }

    /** Whether the request is one, or wraps one. */
    public static boolean isOne(HttpServletRequest request) {
        return request.getAttribute(MARK) != null;
    }

    @Override
    public String getRemoteAddr() {
        return getLocalAddr();
    }

    @Override
    public @Nullable String getHeader(String name) {
        return headers.get(name);
    }

    @Override
    public Enumeration<String> getHeaders(String name) {
        return Collections.enumeration(headers.containsKey(name) ? List.of(headers.get(name)) : List.of());
    }

    @Override
    public Enumeration<String> getHeaderNames() {
        return Collections.enumeration(headers.keySet());
    }

    @Override
    public @Nullable Object getAttribute(String name) {
        return attributes.get(name);
    }

    @Override
    public Enumeration<String> getAttributeNames() {
        return Collections.enumeration(List.copyOf(attributes.keySet()));
    }

    @Override
    public void setAttribute(String name, @Nullable Object value) {
        attributes.compute(name, (_, _) -> value);
    }

    @Override
    public void removeAttribute(String name) {
        attributes.remove(name);
    }
}
