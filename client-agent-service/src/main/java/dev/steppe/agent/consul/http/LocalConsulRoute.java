package dev.steppe.agent.consul.http;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** A bean that answers some of Consul's routes on the agent itself. All others go to a scheduler. */
public interface LocalConsulRoute {
    /**
     * Returns false, having written nothing, if the request is not for this route. Nobody has checked the caller's token:
     * {@link ConsulRelay} asks a scheduler with it.
     */
    boolean serve(HttpServletRequest request, HttpServletResponse response) throws IOException;
}
