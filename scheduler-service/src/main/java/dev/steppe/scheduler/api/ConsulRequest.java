package dev.steppe.scheduler.api;

import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.web.util.UriUtils;

/**
 * One call to Consul's API, as a controller's parameter. An agent has passed it on under {@link #ROUTES}, with its own
 * credential and its caller's token, and gives the reply's index headers Consul's names. The token is known to be valid,
 * and no more: each controller checks {@link #rights}.
 */
public final class ConsulRequest {
    /** What stands for Consul's {@code /v1} on a scheduler. The path variable {@code id} is taken by the node. */
    public static final String ROUTES = "/internal/v1/node/{id}/consul/v1";

    private static final Pattern ROUTES_START = Pattern.compile("^/internal/v1/node/[^/]+/consul");

    private final ApiRequest api;
    private final HttpServletRequest request;

    ConsulRequest(ApiRequest api, HttpServletRequest request) {
        this.api = api;
        this.request = request;
    }

    /** The path that the agent's caller asked for, still escaped. */
    public static String publicPath(HttpServletRequest request) {
        return ROUTES_START.matcher(request.getRequestURI()).replaceFirst("");
    }

    /** The parameters, blocking and filters, which work as on Steppe's own routes. */
    public ApiRequest api() {
        return api;
    }

    public CallerPermissions rights() {
        return api.rights();
    }

    /** The node whose agent was called. */
    public Node node() {
        String id = String.valueOf(request.getHeader(InternalCallAuthHeaders.NODE_HEADER));
        return api.state().nodes().find(id).orElseThrow(() -> Refusal.unavailable("this node is not registered yet"));
    }

    /** The datacenter of {@code ?dc=}, or else the agent's. One that no node is in is refused. */
    public String datacenter() {
        refuseUnknownDatacenter();
        return api.text("dc").isEmpty() ? node().datacenter() : api.text("dc");
    }

    /** For what the region's datacenters share: a write that is meant for another region must not land here. */
    public void refuseUnknownDatacenter() {
        String asked = api.text("dc");
        if (!asked.isEmpty()
                && api.state().nodes().all().stream()
                        .noneMatch(node -> node.datacenter().equals(asked))) {
            throw Refusal.invalid(
                    "No path to datacenter " + Problems.quote(asked) + "; no node of this region is in it");
        }
    }

    /** Every value of a parameter that may repeat, such as {@code tag}. */
    public List<String> all(String parameter) {
        String[] values = request.getQueryString() == null ? null : request.getParameterValues(parameter);
        return values == null ? List.of() : List.of(values);
    }

    /** Whether the parameter is there, with any value or none. */
    public boolean has(String parameter) {
        return request.getQueryString() != null && request.getParameterMap().containsKey(parameter);
    }

    /** The path after the first {@code route}, such as {@code /kv/}, unescaped. Every slash is kept. */
    public String pathAfter(String route) {
        String path = publicPath(request);
        int start = path.indexOf(route);
        return start < 0 ? "" : UriUtils.decode(path.substring(start + route.length()), StandardCharsets.UTF_8);
    }

    public byte[] body() {
        return RequestBodyReader.read(request);
    }
}
