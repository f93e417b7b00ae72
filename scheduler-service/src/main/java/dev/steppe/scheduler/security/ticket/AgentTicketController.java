package dev.steppe.scheduler.security.ticket;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.guard.AuthorizationRequest;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.NodeTicket;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.security.access.AclInterceptor;
import dev.steppe.scheduler.store.state.ClusterState;
import jakarta.servlet.http.HttpServletRequest;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Authorizes a request that an agent serves, and gives the gateway that agent's address and a signed ticket. */
@RestController
final class AgentTicketController {
    private static final Pattern ALLOCATION_ROUTE =
            Pattern.compile("/v1/(?:(?:client/)?allocation/([^/]+)/[a-z]+|client/fs/[a-z]+/([^/]+))");
    private static final Set<String> NODE_ROUTES = Set.of("/v1/client/stats", "/v1/client/metadata", "/v1/client/gc");

    private final String clusterSecret;
    private final InstantSource clock;
    private final AclInterceptor aclInterceptor;

    AgentTicketController(SecretSettings secrets, InstantSource clock, AclInterceptor aclInterceptor) {
        this.aclInterceptor = aclInterceptor;
        this.clusterSecret = secrets.requireClusterSecret();
        this.clock = clock;
    }

    @PostMapping("/internal/v1/gateway/ticket")
    NodeTicket issue(@RequestBody NodeTicket.Request request, ApiRequest query, HttpServletRequest http) {
        aclInterceptor.authorize(new AuthorizationRequest(request.method(), request.path(), request.query()), http);
        Node node = nodeOf(query.state(), request.path(), request.nodeId());
        if (node.httpAddr().isEmpty()) {
            throw new Refusal(Refusal.Kind.NOT_FOUND, "node " + Problems.quote(node.name()) + " has no agent to ask");
        }
        String target = AgentTicketSigner.target(request.path(), request.query());
        String ticket =
                AgentTicketSigner.forNode(clusterSecret, node.id()).issue(request.method(), target, clock.instant());
        return new NodeTicket(node.httpAddr(), ticket);
    }

    /** For a read that a user sent straight to this node's agent. */
    @PostMapping("/internal/v1/node/{id}/authorize")
    void authorizeDirectRead(
            @PathVariable String id,
            @RequestBody AuthorizationRequest call,
            ApiRequest query,
            HttpServletRequest http) {
        aclInterceptor.authorize(call, http);
        if (!nodeOf(query.state(), call.path(), id).id().equals(id)) {
            throw new Refusal(Refusal.Kind.NOT_FOUND, "the allocation is on another node; ask a gateway");
        }
    }

    private static Node nodeOf(ClusterState state, String path, String nodeId) {
        Matcher route = ALLOCATION_ROUTE.matcher(path);
        if (route.matches()) {
            String allocationId = requireNonNullElse(route.group(1), route.group(2));
            return state.nodes()
                    .require(state.allocations().require(allocationId).nodeId());
        }
        if (!NODE_ROUTES.contains(path)) {
            throw Refusal.notFound("route", path);
        }
        if (!nodeId.isEmpty()) {
            return state.nodes().require(nodeId);
        }
        List<Node> agents = state.nodes().all().stream()
                .filter(node -> !node.httpAddr().isEmpty())
                .limit(2)
                .toList();
        if (agents.size() != 1) {
            throw Refusal.invalid("name the node by its full ID, with ?node_id= or -node-id");
        }
        return agents.getFirst();
    }
}
