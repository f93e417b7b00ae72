package dev.steppe.agent.consul.http;

import dev.steppe.kit.guard.CrossOriginGuard;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Takes every request on Consul's port, so that none of them reaches the agent's own routes. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE + 5) // after the filter that turns refusals into replies, before any credential's
final class ConsulPortFilter extends OncePerRequestFilter {
    private final CrossOriginGuard crossOrigin = new CrossOriginGuard(List.of(), "");
    private final ObjectProvider<LocalConsulRoute> localRoutes;
    private final ObjectProvider<ConsulRelay> relay;
    private final LocalCallers local;

    ConsulPortFilter(
            ObjectProvider<LocalConsulRoute> localRoutes, ObjectProvider<ConsulRelay> relay, LocalCallers local) {
        this.local = local;
        this.localRoutes = localRoutes;
        this.relay = relay;
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return !request.getScheme().equals(ConsulListener.SCHEME);
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException {
        local.require(InetAddress.ofLiteral(request.getRemoteAddr()));
        if (!request.getRequestURI().startsWith("/v1/")) {
            throw new Refusal(
                    Refusal.Kind.UNSUPPORTED,
                    Problems.quote(request.getRequestURI())
                            + " is not supported: this port serves Consul's API under /v1, and a gateway has the console");
        }
        crossOrigin.refuseOtherOrigin(request);
        for (LocalConsulRoute route : localRoutes) {
            if (route.serve(request, response)) {
                return;
            }
        }
        relay.getObject().relay(request, response);
    }
}
