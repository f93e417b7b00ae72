package dev.steppe.scheduler.replication.replica;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.HttpProxyRelay;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.Ordered;

/** Sends each request to the scheduler that may answer it: this one, or the leader. */
final class LeaderForwardingFilter extends HttpFilter implements Ordered {
    private static final long serialVersionUID = 1;
    private static final Pattern LOCAL_ROUTES = Pattern.compile("/v1/(agent/.*|regions|metrics)");
    private static final Pattern AGENT_READ_ROUTES = Pattern.compile("/internal/v1/node/[^/]+/(watch|catalog|pull)");
    private static final Pattern HEARTBEAT = Pattern.compile("/internal/v1/node/([^/]+)/heartbeat");
    private static final Pattern SWITCHED_ON = Pattern.compile("(?i)|true|t|1");
    private static final String SNAPSHOT = "/v1/operator/snapshot";

    private final transient PublishedReplicaState replica;
    private final transient FailoverSchedulerClient leader;

    LeaderForwardingFilter(
            PublishedReplicaState replica, InternalCallAuthHeaders credential, ClientTlsContextSource transport) {
        this.replica = replica;
        this.leader = FailoverSchedulerClient.following(replica::leader, credential, transport);
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Optional<String> leaderAddress = replica.leader();
        leaderAddress.ifPresent(address -> response.setHeader(FailoverSchedulerClient.LEADER_HEADER, address));
        if (isLocal(request, leaderAddress.isPresent())) {
            chain.doFilter(request, response);
        } else if (replica.serves()) {
            replica.confirmLeadership();
            chain.doFilter(request, response);
        } else if (leaderAddress.isEmpty() || replica.leads() || HttpProxyRelay.wasForwarded(request)) {
            throw new Refusal(
                    ErrorCode.NO_LEADER,
                    "No cluster leader" + (replica.trouble().isEmpty() ? "" : ": " + replica.trouble()));
        } else if (gathers(request)) {
            chain.doFilter(request, response);
        } else {
            HttpProxyRelay.forward(leader, request, response);
        }
    }

    private boolean isLocal(HttpServletRequest request, boolean leaderKnown) {
        String path = request.getRequestURI();
        if (LOCAL_ROUTES.matcher(path).matches()) {
            return true;
        }
        if (path.equals(SNAPSHOT) && !RequestPathClassifier.isRead(request)) {
            return !leaderKnown; // a restore is how a cluster that can have no leader gets one
        }
        if (replica.isStranded() && leaderKnown) {
            return false;
        }
        if (replica.isStrandedWithAllWrites() && RequestPathClassifier.isRead(request)) {
            return true;
        }
        // An agent is sent on by a scheduler that knows no leader, which may be cut off from the others or removed.
        return replica.isLoaded()
                && (((leaderKnown || replica.isStranded())
                                && AGENT_READ_ROUTES.matcher(path).matches())
                        || (RequestPathClassifier.isRead(request) && allowsStale(request)));
    }

    /**
     * A follower sends heartbeats on in batches, which a leader of the first release does not take. That of a node which
     * it does not know goes on alone, since only the leader may tell an agent to register again.
     */
    private boolean gathers(HttpServletRequest request) {
        Matcher heartbeat = HEARTBEAT.matcher(request.getRequestURI());
        return heartbeat.matches()
                && replica.isLoaded()
                && !replica.isStranded()
                && replica.state().featureVersion() >= 2
                && replica.state().nodeCredentials().find(heartbeat.group(1)).isPresent();
    }

    private static boolean allowsStale(HttpServletRequest request) {
        String stale = request.getQueryString() == null ? null : request.getParameter("stale");
        return stale != null && SWITCHED_ON.matcher(stale).matches();
    }

    /** Just after the kit's own filter, which turns refusals into replies. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 100;
    }

    @Override
    public void destroy() {
        leader.close();
    }
}
