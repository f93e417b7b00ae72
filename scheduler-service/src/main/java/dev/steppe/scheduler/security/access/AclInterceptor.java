package dev.steppe.scheduler.security.access;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.guard.AuthorizationRequest;
import dev.steppe.kit.guard.RequestAuditLogDetails;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.InternalCaller;
import dev.steppe.kit.trust.InternalCallerAuthenticator;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.RequestAuthorization;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.api.unsupported.UnsupportedRoutes;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.server.PathContainer;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Checks each request against its rule in {@link RouteAccessRules}. With ACLs off, it is not installed. */
@Component
public final class AclInterceptor implements WebMvcConfigurer, HandlerInterceptor {
    private final Map<RouteAccessRules.Route, RoutePermissionRule> rules = new RouteAccessRules().all();
    private final Map<String, PathPattern> parsed = new ConcurrentHashMap<>();
    private final AclMode acl;
    private final AclResolver aclResolver;
    private final StateReplica replica;
    private final InternalCallerAuthenticator callers;

    AclInterceptor(AclMode acl, AclResolver aclResolver, StateReplica replica, SecretSettings secrets) {
        this.acl = acl;
        this.aclResolver = aclResolver;
        this.replica = replica;
        this.callers = new InternalCallerAuthenticator(secrets);
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        if (acl.on()) {
            registry.addInterceptor(this);
        }
    }

    @Override
    @SuppressWarnings("unchecked") // as Spring documents the attribute
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        String pattern = String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        if (pattern.startsWith(ConsulRequest.ROUTES)) {
            // The agent is checked like any other. Its caller's rights go by key and service, so the controller checks
            // them.
            RequestAuditLogDetails.of(request).standsFor(request.getMethod(), ConsulRequest.publicPath(request));
            request.setAttribute(
                    RequestAuthorization.class.getName(),
                    applyRule(request, RoutePermissionRule.FILTERED, Map.of(), Map.of(), false));
            return true;
        }
        if (pattern.startsWith("/internal/")) {
            return true; // InternalRouteRoleGuard checks these
        }
        if (handler instanceof HandlerMethod method && method.getBeanType() == UnsupportedRoutes.class) {
            return true; // these routes only answer 501
        }
        RoutePermissionRule rule = HttpVerb.of(request.getMethod())
                .map(verb -> rules.get(new RouteAccessRules.Route(verb, pattern)))
                .orElseThrow(AclInterceptor::noRule);
        if (rule.equals(RoutePermissionRule.PUBLIC)) {
            return true;
        }
        var variables = (Map<String, String>)
                requireNonNull(request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE));
        request.setAttribute(
                RequestAuthorization.class.getName(),
                applyRule(request, rule, variables, parametersOf(request), isScheduler(request)));
        return true;
    }

    /** Refuses a call that a gateway or an agent is about to serve, unless the token that came with {@code request} allows it. */
    public void authorize(AuthorizationRequest call, HttpServletRequest request) {
        RequestAuditLogDetails.of(request).standsFor(call.method(), call.path());
        authorizationFor(call, request);
    }

    RequestAuthorization authorizationFor(AuthorizationRequest call, HttpServletRequest request) {
        if (!acl.on()) {
            return RequestAuthorization.OPEN;
        }
        HttpVerb verb = HttpVerb.of(call.method()).orElseThrow(AclInterceptor::noRule);
        PathContainer path = PathContainer.parsePath(call.path());
        PathPattern pattern = rules.keySet().stream()
                .filter(route -> route.verb() == verb)
                .map(route -> parsed.computeIfAbsent(route.pattern(), PathPatternParser.defaultInstance::parse))
                .filter(candidate -> candidate.matches(path))
                .min(PathPattern.SPECIFICITY_COMPARATOR)
                .orElseThrow(AclInterceptor::noRule);
        RoutePermissionRule rule =
                requireNonNull(rules.get(new RouteAccessRules.Route(verb, pattern.getPatternString())));
        return applyRule(
                request,
                rule,
                requireNonNull(pattern.matchAndExtract(path)).getUriVariables(),
                call.parameters(),
                false);
    }

    private RequestAuthorizer applyRule(
            HttpServletRequest request,
            RoutePermissionRule rule,
            Map<String, String> variables,
            Map<String, List<String>> parameters,
            boolean scheduler) {
        String secret = CallerTokenAndAddressHeaders.secret(request);
        return RequestAuthorizer.begin(rule, () -> {
            ClusterState state = replica.state();
            RoutePermissionInputs access = new RoutePermissionInputs(
                    scheduler ? CallerPermissions.CLUSTER : aclResolver.of(secret, state),
                    state,
                    variables,
                    parameters);
            RequestAuditLogDetails audit = RequestAuditLogDetails.of(request)
                    .note("token", access.rights().name())
                    .note("namespace", access.namespace());
            access.rights().token().ifPresent(token -> audit.note("accessor", token.accessorId()));
            return access;
        });
    }

    /** A scheduler can already submit any plan, so its credentials pass every rule. */
    private boolean isScheduler(HttpServletRequest request) {
        return request.getHeader(InternalCallAuthHeaders.ROLE_HEADER) != null
                && callers.identify(request) instanceof InternalCaller.SchedulerCaller;
    }

    private static Map<String, List<String>> parametersOf(HttpServletRequest request) {
        Map<String, List<String>> parameters = new HashMap<>();
        if (request.getQueryString() != null) {
            request.getParameterMap().forEach((name, values) -> parameters.put(name, List.of(values)));
        }
        return parameters;
    }

    private static Refusal noRule() {
        return Refusal.forbidden("Permission denied: no access rule covers this route");
    }
}
