package dev.steppe.agent.api.control;

import dev.steppe.agent.node.DirectReads;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.NodeSession;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Refuses every request that lacks a ticket, signed by a scheduler, for that method and URL. One of the {@link DirectReads} needs a scheduler's word on its token instead.
 */
@Component
final class SignedTicketAuthenticationFilter extends OncePerRequestFilter {
    private final NodeHeartbeatLoop heartbeats;
    private final DirectReads directReads;
    private final NodeSchedulerClient scheduler;

    SignedTicketAuthenticationFilter(
            NodeHeartbeatLoop heartbeats, DirectReads directReads, NodeSchedulerClient scheduler) {
        this.directReads = directReads;
        this.scheduler = scheduler;
        this.heartbeats = heartbeats;
    }

    /** Health probes and metrics scrapers have no ticket. */
    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return Set.of("/v1/agent/health", "/v1/metrics").contains(request.getRequestURI());
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getHeader(AgentTicketSigner.HEADER) == null && directReads.serves(request)) {
            Thread requestThread = Thread.currentThread();
            try (OpenStreamReauthorizer _ = scheduler.authorize(request).onRevoked(_ -> requestThread.interrupt())) {
                chain.doFilter(request, response);
            }
            return;
        }
        String key = heartbeats
                .session()
                .map(NodeSession::ticketKey)
                .filter(ticketKey -> !ticketKey.isEmpty())
                .orElseThrow(() -> Refusal.unavailable("the node's agent has not reached a scheduler yet"));
        String target = AgentTicketSigner.target(request.getRequestURI(), request.getQueryString());
        new AgentTicketSigner(key)
                .verify(request.getHeader(AgentTicketSigner.HEADER), request.getMethod(), target, Instant.now());
        chain.doFilter(request, response);
    }
}
