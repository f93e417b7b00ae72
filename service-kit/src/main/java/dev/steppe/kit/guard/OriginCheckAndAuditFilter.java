package dev.steppe.kit.guard;

import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.model.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;

/** Refuses cross-origin requests, unexpected hosts and mismatched ACL modes, and audits each request's outcome. */
final class OriginCheckAndAuditFilter extends HttpFilter implements Ordered {
    private static final long serialVersionUID = 1;

    private final transient AclMode acl;
    private final transient CrossOriginGuard crossOrigin;
    private final transient AuditLog audit;

    OriginCheckAndAuditFilter(AclMode acl, CrossOriginGuard crossOrigin, AuditLog audit) {
        this.acl = acl;
        this.crossOrigin = crossOrigin;
        this.audit = audit;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        try {
            admit(request);
            chain.doFilter(request, response);
        } catch (IOException | ServletException | RuntimeException failure) {
            audit.failed(request, failure);
            throw failure;
        }
        audit.answered(request, response.getStatus());
    }

    /**
     * Runs after {@code RequestLifecycleFilter}, which turns refusals into responses, and before any forwarding filter.
     */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 10;
    }

    private void admit(HttpServletRequest request) {
        if (acl.on()) {
            CallerTokenAndAddressHeaders.requireAcls(request);
        } else if (CallerTokenAndAddressHeaders.requiresAcls(request)) {
            throw Refusal.forbidden("Permission denied: this request came through a service with ACLs on, but the"
                    + " scheduler has them off; give all schedulers and gateways the same --acl");
        }
        if (!RequestPathClassifier.isInternal(request)) {
            // Verifiers fetch the public keys by whatever name they know the cluster.
            if (!acl.on() && !request.getRequestURI().startsWith("/.well-known/")) {
                crossOrigin.refuseUnexpectedHost(request.getHeader(HttpHeaders.HOST));
            }
            crossOrigin.refuseOtherOrigin(request);
        } else if (!acl.on()) {
            crossOrigin.refuseUnexpectedHost(request.getHeader(CrossOriginGuard.CALLERS_HOST));
        }
    }
}
