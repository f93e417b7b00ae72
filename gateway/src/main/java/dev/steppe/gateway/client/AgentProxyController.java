package dev.steppe.gateway.client;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.gateway.access.SchedulerBackedAuthorizer;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.HttpProxyRelay;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.kit.socket.TextWebSocket;
import dev.steppe.kit.socket.WebSocketConnector;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.NodeTicket;
import dev.steppe.model.protocol.ServiceRole;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.function.Consumer;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Proxies the routes under {@code /v1/client} to an agent. A scheduler checks the caller's token, finds the node and signs
 * a ticket for this one request. The gateway presents the ticket to the node's agent, so the data bypasses the scheduler.
 */
@RestController
@Import(WebSocketConnector.class)
class AgentProxyController implements AutoCloseable {
    /** Longer than an agent keeps a silent stream open. */
    private static final Duration STREAM_IDLE_TIMEOUT = Duration.ofMinutes(61);

    private final FailoverSchedulerClient schedulers;
    private final SchedulerBackedAuthorizer authorizer;
    private final ClientTlsContextSource transport;
    private final HttpConnectionPool agentConnections;

    /** A request to change a node's metadata may name the node in its body. */
    record TargetNodeField(String nodeId) {}

    AgentProxyController(
            FailoverSchedulerClient schedulers, SchedulerBackedAuthorizer authorizer, ServiceTlsContext tls) {
        this.authorizer = authorizer;
        this.transport = tls.towards(ServiceRole.AGENT);
        this.agentConnections = new HttpConnectionPool(transport);
        this.schedulers = schedulers;
    }

    @RequestMapping("/v1/client/**")
    void relay(HttpServletRequest request, HttpServletResponse response) throws IOException {
        byte[] body = RequestBodyReader.read(request);
        String nodeId = requireNonNullElse(request.getParameter("node_id"), "");
        if (nodeId.isEmpty() && request.getRequestURI().equals("/v1/client/metadata")) {
            nodeId = JsonInput.read(body, TargetNodeField.class).nodeId();
        }
        InternalHttpRequest call = HttpProxyRelay.callFor(request, body);
        if (request.getParameter("follow") != null) {
            call.parkedFor(STREAM_IDLE_TIMEOUT);
        }
        NodeTicket ticket = requestTicket(request, requireNonNullElse(request.getQueryString(), ""), nodeId);
        Thread requestThread = Thread.currentThread();
        try (OpenStreamReauthorizer _ = authorizer.watchStream(request).onRevoked(_ -> requestThread.interrupt())) {
            HttpProxyRelay.copy(callAgent(ticket, call), response);
        }
    }

    @GetMapping("/v1/allocation/{id}/checks")
    void checks(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay(request, response);
    }

    @GetMapping("/v1/client/allocation/{id}/exec")
    void exec(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (!WebSocketConnector.isUpgrade(request)) {
            preflightExec(request);
            throw Refusal.invalid("exec needs a WebSocket; use `steppe alloc exec`, or send the Upgrade header");
        }
        Consumer<TextWebSocket> session;
        try {
            session = new ExecTunnel(
                    preflightExec(request), execTarget(request), transport, authorizer.watchStream(request))::start;
        } catch (Refusal refusal) {
            // The nomad command can show why a WebSocket closed, but not why its handshake was refused.
            session = client -> client.fail(refusal.getMessage());
        }
        WebSocketConnector.accept(request, response, session);
    }

    @Override
    public void close() {
        agentConnections.close();
    }

    /** Sends the request without the WebSocket upgrade first, so that the agent's refusal arrives as an HTTP reply. */
    private NodeTicket preflightExec(HttpServletRequest request) {
        NodeTicket ticket = requestTicket(request, ExecTunnel.escapedQuery(request), "");
        try (InternalHttpResponse preflight = callAgent(ticket, InternalHttpRequest.get(execTarget(request)))) {
            if (preflight.status() != HttpStatus.NO_CONTENT.value()) {
                throw preflight.refusal();
            }
        }
        return ticket;
    }

    private static String execTarget(HttpServletRequest request) {
        return AgentTicketSigner.target(request.getRequestURI(), ExecTunnel.escapedQuery(request));
    }

    private NodeTicket requestTicket(HttpServletRequest request, String query, String nodeId) {
        var ticketRequest = new NodeTicket.Request(request.getMethod(), request.getRequestURI(), query, nodeId);
        return schedulers.call(
                SchedulerBackedAuthorizer.onBehalfOf(
                        request,
                        InternalHttpRequest.post("/internal/v1/gateway/ticket", ticketRequest)
                                .idempotent()),
                NodeTicket.class);
    }

    private InternalHttpResponse callAgent(NodeTicket ticket, InternalHttpRequest call) {
        try {
            return agentConnections.open(
                    URI.create("http://" + ticket.address()), call.header(AgentTicketSigner.HEADER, ticket.ticket()));
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal(
                    Refusal.Kind.OUTCOME_UNKNOWN,
                    "the node's agent at %s does not answer (%s); check that it runs, and its --advertise"
                            .formatted(ticket.address(), e.getMessage()));
        }
    }
}
