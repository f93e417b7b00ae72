package dev.steppe.kit.http;

import static java.util.Objects.requireNonNullElse;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import org.springframework.http.HttpHeaders;

/** Reads a public API caller's token and address, and builds the headers that forward them to another service. */
public final class CallerTokenAndAddressHeaders {
    public static final String TOKEN_HEADER = "X-Nomad-Token";

    /** A page cannot set a WebSocket's headers, so it offers this subprotocol, and its token as a second one. */
    public static final String BROWSER_PROTOCOL = "steppe.token";

    private static final String BEARER = "Bearer ";
    private static final String ADDRESS_HEADER = "X-Forwarded-For";
    private static final String ACL_HEADER = "X-Steppe-Acl";
    private static final String FORWARDED_ATTRIBUTE = CallerTokenAndAddressHeaders.class.getName() + ".passedOn";

    private CallerTokenAndAddressHeaders() {}

    /** The secret of the caller's ACL token, or the empty string. */
    public static String secret(HttpServletRequest request) {
        String token = request.getHeader(TOKEN_HEADER);
        if (token != null && !token.isEmpty()) {
            return token;
        }
        String protocols = request.getHeader("Sec-WebSocket-Protocol");
        if (protocols != null && protocols.startsWith(BROWSER_PROTOCOL + ",")) {
            return protocols.substring(BROWSER_PROTOCOL.length() + 1).strip();
        }
        String header = requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "");
        return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? header.substring(BEARER.length()).strip()
                : "";
    }

    /** The addresses that the request came through. Only the last is verified; senders claimed the others. */
    public static String address(HttpServletRequest request) {
        String claimed = request.getHeader(ADDRESS_HEADER);
        boolean plausible = claimed != null && claimed.matches("[\\p{XDigit}.:, ]{2,512}");
        return plausible ? claimed + ", " + request.getRemoteAddr() : request.getRemoteAddr();
    }

    /** Marks a request as one that no scheduler may serve with its ACLs off. */
    public static void requireAcls(HttpServletRequest request) {
        request.setAttribute(ACL_HEADER, true);
    }

    public static boolean requiresAcls(HttpServletRequest request) {
        return request.getAttribute(ACL_HEADER) != null || request.getHeader(ACL_HEADER) != null;
    }

    /** The headers, beside the token, for a call that is made on behalf of {@code request}. */
    public static Map<String, String> forwardingHeaders(HttpServletRequest request) {
        request.setAttribute(FORWARDED_ATTRIBUTE, true);
        return requiresAcls(request)
                ? Map.of(ADDRESS_HEADER, address(request), ACL_HEADER, "required")
                : Map.of(ADDRESS_HEADER, address(request));
    }

    public static boolean wasForwarded(HttpServletRequest request) {
        return request.getAttribute(FORWARDED_ATTRIBUTE) != null;
    }
}
