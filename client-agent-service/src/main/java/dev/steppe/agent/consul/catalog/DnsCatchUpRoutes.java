package dev.steppe.agent.consul.catalog;

import dev.steppe.agent.consul.http.ConsulRelay;
import dev.steppe.agent.consul.http.LocalConsulRoute;
import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Holds back a scheduler's answer about a service until this agent's DNS shows it too, since callers use both in turn. */
@Component
final class DnsCatchUpRoutes implements LocalConsulRoute {
    private static final Pattern ROUTE =
            Pattern.compile("/v1/(catalog/(de)?register|(catalog|health)/(service|checks)/.+)");

    private final ConsulRelay relay;
    private final CatalogWatcher watcher;

    DnsCatchUpRoutes(ConsulRelay relay, CatalogWatcher watcher) {
        this.relay = relay;
        this.watcher = watcher;
    }

    @Override
    public boolean serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (!ROUTE.matcher(request.getRequestURI()).matches()) {
            return false;
        }
        relay.relay(request, new HttpServletResponseWrapper(response) {
            @Override
            public void setHeader(String name, @Nullable String value) {
                super.setHeader(name, value);
                if (name.equals("X-Consul-Index") && value != null) {
                    watcher.awaitIndex(Long.parseLong(value));
                }
            }
        });
        return true;
    }
}
