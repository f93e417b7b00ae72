package dev.steppe.agent.api.task;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.client.HttpProxyRelay;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.JsonInput;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.servlet.DispatcherServlet;

/**
 * Takes every request from a task's socket. Each needs a valid token, even with ACLs off. Then a scheduler serves it or,
 * if it is about this node, authorizes this agent to.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE + 5) // after the filter that turns refusals into replies, before any credential's
final class TaskApiFilter extends OncePerRequestFilter {
    private static final Pattern PUBLIC_API = Pattern.compile("/(v1|\\.well-known)/.*");
    private static final Pattern NODE_ROUTES = Pattern.compile("/v1/(client/.*|allocation/[^/]+/checks)");
    private static final Pattern GATEWAY_ROUTES =
            Pattern.compile("/v1/(jobs/parse|steppe/job-file|steppe/openapi.json|client/allocation/[^/]+/exec)");

    private final NodeSchedulerClient schedulers;
    private final AgentStore store;
    private final DispatcherServlet ownRoutes;

    /** A request to change a node's metadata may name the node in its body. */
    record NamedNode(String nodeId) {}

    TaskApiFilter(NodeSchedulerClient schedulers, AgentStore store, DispatcherServlet ownRoutes) {
        this.schedulers = schedulers;
        this.store = store;
        this.ownRoutes = ownRoutes;
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return !request.getScheme().equals(TaskApiConnector.SCHEME);
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (CallerTokenAndAddressHeaders.secret(request).isEmpty()) {
            throw Refusal.forbidden("Permission denied: the task API always needs a token; add identity { env = true }"
                    + " to the task, and send NOMAD_TOKEN as a bearer token");
        }
        schedulers.authenticate(request);
        String path = request.getRequestURI();
        if (!PUBLIC_API.matcher(path).matches() || GATEWAY_ROUTES.matcher(path).matches()) {
            throw needsGateway(Problems.quote(path));
        } else if (NODE_ROUTES.matcher(path).matches()) {
            serveHere(request, response);
        } else {
            HttpProxyRelay.copy(schedulers.open(HttpProxyRelay.callFor(request)), response);
        }
    }

    private void serveHere(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        String node = Objects.toString(request.getParameter("node_id"), "");
        if (node.isEmpty() && request.getRequestURI().equals("/v1/client/metadata")) {
            node = JsonInput.read(RequestBodyReader.read(request), NamedNode.class)
                    .nodeId();
        }
        if (!node.isEmpty() && !node.equals(store.identity().id())) {
            throw needsGateway("another node");
        }
        Thread requestThread = Thread.currentThread();
        try (OpenStreamReauthorizer _ = schedulers.authorize(request).onRevoked(_ -> requestThread.interrupt())) {
            ownRoutes.service(request, response);
        }
    }

    private static Refusal needsGateway(String what) {
        return new Refusal(
                Refusal.Kind.UNSUPPORTED,
                what + " is not supported on the task API; ask a gateway, with the same token");
    }
}
