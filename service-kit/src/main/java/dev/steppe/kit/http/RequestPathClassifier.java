package dev.steppe.kit.http;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.regex.Pattern;

/** Classifies requests by path, and makes paths canonical. */
public final class RequestPathClassifier {
    /** Every service answers this with 204, to anyone: it says only that the process is not stuck. */
    public static final String PING = "/internal/ping";

    public static final String SNAPSHOT = "/v1/operator/snapshot";
    public static final String SNAPSHOT_DRY_RUN = "/v1/steppe/snapshot/dry-run";

    public static final String EVENT_STREAM = "/v1/event/stream";
    private static final Pattern BLOCKING_QUERY = Pattern.compile("(^|&)(index=|follow(=true|=1|=)?(&|$))");
    private static final String JOB = "/v1/job/";
    private static final List<String> JOB_SUFFIXES = List.of(
            "/allocations",
            "/deployment",
            "/deployments",
            "/dispatch",
            "/evaluate",
            "/evaluations",
            "/periodic/force",
            "/plan",
            "/revert",
            "/scale",
            "/services",
            "/stable",
            "/submission",
            "/summary",
            "/versions");

    private RequestPathClassifier() {}

    public static boolean isInternal(HttpServletRequest request) {
        return request.getRequestURI().startsWith("/internal/");
    }

    /** Whether a request has side effects. A few GET routes do. */
    public static boolean hasEffect(String method, String path) {
        boolean read = method.equals("GET") || method.equals("HEAD");
        return !read || (path.startsWith("/v1/client/") && path.matches(".*/(exec|gc)"));
    }

    public static boolean isRead(HttpServletRequest request) {
        return request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
    }

    /** The only routes whose body may be of any size. */
    public static boolean carriesSnapshot(HttpServletRequest request) {
        return request.getRequestURI().equals(SNAPSHOT)
                || request.getRequestURI().equals(SNAPSHOT_DRY_RUN);
    }

    /** Whether this is a long poll or a stream, which may take minutes without anything being wrong. */
    public static boolean mayPark(HttpServletRequest request) {
        String path = request.getRequestURI();
        String query = request.getQueryString();
        return path.equals(EVENT_STREAM)
                || carriesSnapshot(request)
                || path.startsWith("/v1/volume") // may wait for a storage provider
                || (query != null
                        && isRead(request)
                        && BLOCKING_QUERY.matcher(query).find());
    }

    /**
     * The one spelling of a raw path that filters, guards and controllers all see. A job's ID becomes one segment, and
     * a semicolon is text, where Spring would cut it off as a matrix parameter.
     */
    static String canonical(String rawPath) {
        String path = rawPath.replace(";", "%3B");
        refuseAmbiguousSegments(path);
        if (!path.startsWith(JOB)) {
            return path;
        }
        String rest = path.substring(JOB.length());
        String suffix = JOB_SUFFIXES.stream().filter(rest::endsWith).findFirst().orElse("");
        return JOB + rest.substring(0, rest.length() - suffix.length()).replace("/", "%2F") + suffix;
    }

    private static void refuseAmbiguousSegments(String path) {
        if (path.indexOf('.') < 0 && path.indexOf('%') < 0) {
            return;
        }
        String[] segments = path.split("/", -1);
        for (int i = 1; i < segments.length; i++) {
            String segment = segments[i].replace("%2e", ".").replace("%2E", ".");
            if (segment.equals(".") || segment.equals("..")) {
                throw Refusal.invalid("a path cannot hold . or .. as a segment: " + Problems.quote(path));
            }
            // The first two segments decide who may call a route, so they have one spelling only.
            if (i <= 2 && segments[i].contains("%")) {
                throw Refusal.notFound("route", path);
            }
        }
    }
}
