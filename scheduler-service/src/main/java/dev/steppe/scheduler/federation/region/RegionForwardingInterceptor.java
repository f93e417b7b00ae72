package dev.steppe.scheduler.federation.region;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import tools.jackson.databind.JsonNode;

/**
 * Forwards writes that belong to another region although they have no {@code ?region=}: a job whose {@code Region}
 * names one, and any change to the data that the authoritative region owns.
 */
@Component
final class RegionForwardingInterceptor implements WebMvcConfigurer, HandlerInterceptor {
    private static final Set<String> JOB_ROUTES =
            Set.of("/v1/jobs", "/v1/job/{id}", "/v1/job/{id}/plan", "/v1/validate/job");
    private static final Pattern REPLICATED_ROUTES = Pattern.compile(
            "/v1/(acl/(bootstrap|policy|role|auth-method|binding-rule)|namespace|quota|sentinel/policy)(/.*)?");
    private static final Pattern TOKEN = Pattern.compile("/v1/acl/token(?:/([^/]+))?");

    private final FederationClient federation;
    private final StateReplica replica;

    record JobHead(String region, @Nullable JsonNode multiregion) {}

    record WithJob(JobHead job) {}

    record LoginHead(String authMethodName) {}

    record TokenHead(String accessorId, boolean global) {}

    RegionForwardingInterceptor(FederationClient federation, StateReplica replica) {
        this.federation = federation;
        this.replica = replica;
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        if (!federation.peers().names().isEmpty()) {
            registry.addInterceptor(this).order(Ordered.LOWEST_PRECEDENCE);
        }
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        if (RequestPathClassifier.isRead(request)) {
            return true;
        }
        String route = String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        Optional<String> owningRegion = JOB_ROUTES.contains(route)
                ? regionOfJob(request)
                : federation
                        .remoteAuthoritativeRegion()
                        .filter(_ -> REPLICATED_ROUTES.matcher(route).matches()
                                || changesGlobalToken(request)
                                || signsInGlobally(route, request));
        if (owningRegion.isPresent()) {
            federation.peers().forward(owningRegion.get(), request, response);
        }
        return owningRegion.isEmpty();
    }

    private Optional<String> regionOfJob(HttpServletRequest request) {
        if (request.getMethod().equals("DELETE")
                || !requireNonNullElse(request.getParameter("region"), "").isEmpty()) {
            return Optional.empty();
        }
        JobHead job = peek(request, WithJob.class).job();
        return Optional.of(job.region())
                .filter(region ->
                        job.multiregion() == null && !region.equals(SubmittedJobParserAndValidator.ANY_REGION))
                .filter(federation.peers().names()::contains);
    }

    private boolean signsInGlobally(String route, HttpServletRequest request) {
        return (route.equals("/v1/acl/login") || route.startsWith("/v1/acl/oidc/"))
                && replica.state()
                        .rows(AuthMethod.TABLE)
                        .find(peek(request, LoginHead.class).authMethodName())
                        .filter(AuthMethod::issuesGlobalTokens)
                        .isPresent();
    }

    private boolean changesGlobalToken(HttpServletRequest request) {
        Matcher path = TOKEN.matcher(request.getRequestURI());
        if (!path.matches()) {
            return false;
        }
        TokenHead token = peek(request, TokenHead.class);
        String id = requireNonNullElse(path.group(1), token.accessorId());
        return replica.state().aclTokens().find(id).map(AclToken::global).orElse(token.global());
    }

    /** Reads a few fields of the body. Mistakes in it are left for the route's controller to report. */
    private static <T extends Record> T peek(HttpServletRequest request, Class<T> type) {
        return JsonInput.read(Json.parse(RequestBodyReader.read(request)), type, new Problems());
    }
}
