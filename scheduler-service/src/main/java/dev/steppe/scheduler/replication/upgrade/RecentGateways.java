package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.kit.client.HttpProxyRelay;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.InternalCaller;
import dev.steppe.kit.trust.InternalCallerAuthenticator;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.version.SoftwareRelease;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** The gateways that have called this scheduler lately, by host. Gateways do not register, so only calls reveal them. */
@Component
final class RecentGateways implements HandlerInterceptor, WebMvcConfigurer {
    private static final Duration LISTED_FOR = Duration.ofSeconds(30);
    private static final Duration NOTED_EVERY = Duration.ofSeconds(1);

    private record Sighting(SoftwareRelease release, Instant time) {}

    private final Map<String, Sighting> byHost = new ConcurrentSkipListMap<>();
    private final InternalCallerAuthenticator callers;
    private final InstantSource clock;

    RecentGateways(SecretSettings secrets, InstantSource clock) {
        this.callers = new InternalCallerAuthenticator(secrets);
        this.clock = clock;
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        // A call that a follower passed on has neither the gateway's address nor its release. Its next comes directly.
        if (ServiceRole.GATEWAY.toString().equals(request.getHeader(InternalCallAuthHeaders.ROLE_HEADER))
                && !HttpProxyRelay.wasForwarded(request)) {
            Sighting now =
                    new Sighting(SoftwareRelease.parse(request.getHeader(SoftwareRelease.HEADER)), clock.instant());
            Sighting last = byHost.get(request.getRemoteAddr());
            boolean isNews = last == null
                    || !last.release().equals(now.release())
                    || last.time().plus(NOTED_EVERY).isBefore(now.time());
            if (isNews && isGateway(request)) {
                forgetSilent();
                byHost.put(request.getRemoteAddr(), now);
            }
        }
        return true;
    }

    List<ClusterMember> members() {
        forgetSilent();
        return byHost.entrySet().stream()
                .map(it -> ClusterMember.of(
                        ServiceRole.GATEWAY, it.getKey(), it.getValue().release(), true))
                .toList();
    }

    private void forgetSilent() {
        Instant cutoff = clock.instant().minus(LISTED_FOR);
        byHost.values().removeIf(sighting -> sighting.time().isBefore(cutoff));
    }

    /** Whether to refuse a wrong proof is for the route's own checks to decide. */
    private boolean isGateway(HttpServletRequest request) {
        try {
            return callers.identify(request) instanceof InternalCaller.GatewayCaller;
        } catch (Refusal _) {
            return false;
        }
    }
}
