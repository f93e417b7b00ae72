package dev.steppe.agent.node;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.guard.AuthorizationRequest;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.ServiceRole;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.stereotype.Component;

/** Calls the schedulers as this node. Routes are under {@code /internal/v1/node/ID/}; every failure is a {@link Refusal}. */
@Component
public final class NodeSchedulerClient implements GaugeSource, AutoCloseable {
    private static final String NODES = "/internal/v1/node/";

    /** Short enough that a heartbeat which is lost can be sent again in time. */
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final AgentStore.NodeIdentity identity;
    private final InternalCallAuthHeaders joinCredential;
    private final FailoverSchedulerClient client;

    NodeSchedulerClient(
            NodeSettings settings,
            ServerListSettings servers,
            SecretSettings secrets,
            AgentStore store,
            ServiceTlsContext tls) {
        List<URI> schedulers = servers.schedulers(settings.schedulers());
        this.identity = store.identity();
        this.joinCredential = InternalCallAuthHeaders.joiningAgent(secrets.requireJoinToken());
        this.client = FailoverSchedulerClient.of(
                schedulers,
                InternalCallAuthHeaders.node(identity.id(), identity.secret()),
                tls.towards(ServiceRole.SCHEDULER));
    }

    public NodeSession register(Node node, List<Assignment> running, NodeRegistration.Inventory inventory) {
        NodeRegistration registration = new NodeRegistration(node, identity.secret(), running, inventory);
        return client.call(
                InternalHttpRequest.post(NODES + "register", registration)
                        .as(joinCredential)
                        .idempotent(),
                NodeSession.class);
    }

    public NodeSession heartbeat(boolean toAnyScheduler) {
        InternalHttpRequest call = InternalHttpRequest.post(path("heartbeat"), Map.of());
        return client.call(call.idempotent().timeout(TIMEOUT).toAnyScheduler(toAnyScheduler), NodeSession.class);
    }

    /** A GET, which the scheduler may block for up to {@code wait}. */
    public <T> T get(String route, Map<String, String> query, Duration wait, Class<T> replyType) {
        InternalHttpRequest call =
                InternalHttpRequest.get(path(route)).parkedFor(wait).timeout(TIMEOUT);
        query.forEach(call::query);
        return client.call(call, replyType);
    }

    /** A POST that may be retried, so the route must be idempotent. */
    public <T> T post(String route, Object body, Class<T> replyType) {
        return client.call(
                InternalHttpRequest.post(path(route), body).idempotent().timeout(TIMEOUT), replyType);
    }

    /** A blocking query that is too long for a URL. It returns once something has changed after {@code index}. */
    public <T> T postBlockingQuery(String route, Object body, long index, Duration wait, Class<T> replyType) {
        InternalHttpRequest call = InternalHttpRequest.post(path(route), body)
                .query("index", Long.toString(index))
                .query("wait", Math.max(1, wait.toMillis()) + "ms");
        return client.call(call.idempotent().parkedFor(wait).timeout(TIMEOUT), replyType);
    }

    /**
     * Refuses a request that a user sent straight to this agent, unless a scheduler finds that their token allows it.
     * The result watches that token for as long as the reply streams.
     */
    public OpenStreamReauthorizer authorize(HttpServletRequest request) {
        client.send(onBehalfOf(request, "authorize").timeout(TIMEOUT));
        return new OpenStreamReauthorizer(
                client, onBehalfOf(request, "authorize/watch").parkedFor(AuthorizationRequest.WATCH_TIME));
    }

    /** Refuses a request whose token a scheduler does not find valid, whatever the request asks for. */
    public void authenticate(HttpServletRequest request) {
        client.send(onBehalfOf(request, "authenticate").timeout(TIMEOUT));
    }

    /** A request to {@code route}, which is already escaped and may have a query, for {@link #open}. */
    public InternalHttpRequest request(String method, String route) {
        return InternalHttpRequest.of(method, path(route));
    }

    /** Returns the reply whatever its status, for passing on. */
    public InternalHttpResponse open(InternalHttpRequest call) {
        return client.open(call);
    }

    /** Sleeps for a random time, so that nodes do not all retry at once. */
    public static void sleepBeforeRetry() throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextLong(250, 1_000));
    }

    @Override
    public void read(Sink sink) {
        client.read(sink);
    }

    @Override
    public void close() {
        client.close();
    }

    private InternalHttpRequest onBehalfOf(HttpServletRequest request, String route) {
        var asked = new AuthorizationRequest(
                request.getMethod(), request.getRequestURI(), requireNonNullElse(request.getQueryString(), ""));
        InternalHttpRequest call = InternalHttpRequest.post(path(route), asked).idempotent();
        CallerTokenAndAddressHeaders.forwardingHeaders(request).forEach(call::header);
        return call.header(CallerTokenAndAddressHeaders.TOKEN_HEADER, CallerTokenAndAddressHeaders.secret(request));
    }

    private String path(String route) {
        return NODES + identity.id() + "/" + route;
    }
}
