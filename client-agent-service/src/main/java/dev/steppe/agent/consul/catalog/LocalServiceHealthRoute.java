package dev.steppe.agent.consul.catalog;

import dev.steppe.agent.consul.http.ConsulRelay;
import dev.steppe.agent.consul.http.LocalConsulRoute;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import org.springframework.stereotype.Component;

/** Gives a critical service's health the status 503, which a scheduler cannot send without being taken for down. */
@Component
final class LocalServiceHealthRoute implements LocalConsulRoute {
    private final ConsulRelay relay;

    LocalServiceHealthRoute(ConsulRelay relay) {
        this.relay = relay;
    }

    @Override
    public boolean serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (!request.getRequestURI().startsWith("/v1/agent/health/service/")) {
            return false;
        }
        relay.relay(request, new HttpServletResponseWrapper(response) {
            @Override
            public void setStatus(int status) {
                super.setStatus(status == Refusal.Kind.DEPENDENCY_FAILED.status() ? SC_SERVICE_UNAVAILABLE : status);
            }
        });
        return true;
    }
}
