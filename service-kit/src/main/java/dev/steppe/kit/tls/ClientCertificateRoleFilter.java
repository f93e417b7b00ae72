package dev.steppe.kit.tls;

import dev.steppe.kit.http.InProcessRequest;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.DiskSources;
import dev.steppe.model.protocol.ServiceRole;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.Set;
import org.springframework.core.Ordered;

/**
 * Lets a caller claim no role but that of its certificate. It runs before a follower forwards a request under its own
 * certificate, which is why a scheduler's may carry any claim.
 */
public final class ClientCertificateRoleFilter extends HttpFilter implements Ordered {
    private static final long serialVersionUID = 1;
    private static final Set<String> PROBE_PATHS = Set.of("/v1/agent/health", "/v1/metrics");

    private final ServiceRole ownRole;

    ClientCertificateRoleFilter(ServiceRole ownRole) {
        this.ownRole = ownRole;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Optional<ServiceRole> claimed =
                InternalCallAuthHeaders.roleClaimedBy(request.getHeader(InternalCallAuthHeaders.ROLE_HEADER));
        if (claimed.isPresent() || !PROBE_PATHS.contains(request.getRequestURI())) {
            ServiceRole proven = roleOf(request);
            ServiceRole needed = ownRole == ServiceRole.AGENT ? callerOfAgent(request) : claimed.orElse(proven);
            if (proven != needed && proven != ServiceRole.SCHEDULER) {
                throw Refusal.forbidden(
                        "Permission denied: this needs the certificate of the %s role, but the caller's is that of the %s role"
                                .formatted(needed, proven));
            }
        }
        chain.doFilter(request, response);
    }

    /** After the filter that audits refusals. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 20;
    }

    /** An agent calls another only for the disk of an allocation that has moved, and needs a ticket even for that. */
    private static ServiceRole callerOfAgent(HttpServletRequest request) {
        return request.getRequestURI().equals(DiskSources.DOWNLOAD_ROUTE) ? ServiceRole.AGENT : ServiceRole.GATEWAY;
    }

    private static ServiceRole roleOf(HttpServletRequest request) {
        if (InProcessRequest.isOne(request)) {
            return ServiceRole.GATEWAY;
        }
        Optional<ServiceRole> role =
                request.getAttribute("jakarta.servlet.request.X509Certificate") instanceof X509Certificate[] chain
                                && chain.length > 0
                        ? CertificateRoleReader.of(chain[0])
                        : Optional.empty();
        return role.orElseThrow(() -> Refusal.forbidden(
                "Permission denied: this port needs a certificate of the cluster; users go through a gateway"));
    }
}
