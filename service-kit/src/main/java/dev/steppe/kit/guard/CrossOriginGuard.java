package dev.steppe.kit.guard;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Keeps a web page from using its visitor's browser against a cluster that only the visitor can reach. */
public final class CrossOriginGuard {
    private static final Set<String> FROM_ANOTHER_SITE = Set.of("cross-site", "same-site");

    private final Set<String> allowed;
    private final String ownHost;

    /** On an internal call that passes on a user's request, the Host header that the user sent. */
    public static final String CALLERS_HOST = "X-Forwarded-Host";

    public CrossOriginGuard(List<String> allowedHosts, String ownHost) {
        this.allowed = allowedHosts.stream().map(CrossOriginGuard::hostOf).collect(Collectors.toUnmodifiableSet());
        this.ownHost = hostOf(ownHost);
    }

    /**
     * Prevents DNS rebinding, in which a page points its own host name at this address to share the origin of the API.
     */
    void refuseUnexpectedHost(@Nullable String header) {
        String host = hostOf(requireNonNullElse(header, "localhost"));
        boolean local = host.equals("localhost") || host.endsWith(".localhost");
        if (!isAddress(host) && !local && !host.equals(ownHost) && !allowed.contains(host) && !allowed.contains("*")) {
            throw Refusal.forbidden("Permission denied: unexpected Host header " + Problems.quote(host)
                    + "; add the name to --allowed-hosts, or turn ACLs on");
        }
    }

    /** No page can read a reply from another origin, but any page can send a write or open a WebSocket. */
    public void refuseOtherOrigin(HttpServletRequest request) {
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        boolean foreign = origin == null
                ? FROM_ANOTHER_SITE.contains(requireNonNullElse(request.getHeader("Sec-Fetch-Site"), ""))
                : !isOwn(origin, request);
        if (foreign && RequestPathClassifier.hasEffect(request.getMethod(), request.getRequestURI())) {
            throw Refusal.forbidden("Permission denied: cross-origin writes and WebSockets are refused");
        }
    }

    /** A proxy in front may have rewritten the Host header, so a listed name counts too. */
    private boolean isOwn(String origin, HttpServletRequest request) {
        int scheme = origin.indexOf("://");
        String authority = scheme < 0 ? "" : origin.substring(scheme + "://".length());
        return !authority.isEmpty()
                && (authority.equalsIgnoreCase(request.getHeader(HttpHeaders.HOST))
                        || allowed.contains(hostOf(authority)));
    }

    public static String hostOf(String authority) {
        int colon = authority.lastIndexOf(':');
        return (colon > authority.lastIndexOf(']') ? authority.substring(0, colon) : authority)
                .toLowerCase(Locale.ROOT);
    }

    private static boolean isAddress(String host) {
        return host.startsWith("[") || host.chars().allMatch(it -> it == '.' || (it >= '0' && it <= '9'));
    }
}
