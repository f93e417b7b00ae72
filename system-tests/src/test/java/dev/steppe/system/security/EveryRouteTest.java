package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.RunningService;
import dev.steppe.system.harness.ApiTestClient;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Calls every route that any service maps, as a caller without rights. A new route is denied until it has a rule. */
class EveryRouteTest {
    private static final Set<String> PUBLIC = Set.of(
            "GET /v1/status/leader",
            "GET /v1/status/peers",
            "GET /v1/regions",
            "GET /v1/agent/health",
            "GET /v1/metrics",
            "GET /.well-known/jwks.json",
            "GET /.well-known/openid-configuration",
            "GET /v1/steppe/openapi.json",
            "PUT /v1/acl/bootstrap",
            "GET /v1/acl/auth-methods",
            "PUT /v1/acl/login",
            "PUT /v1/acl/oidc/auth-url",
            "PUT /v1/acl/oidc/complete-auth",
            "PUT /v1/acl/token/onetime/exchange");

    /** Anyone may ask, and sees what their rights cover. */
    private static final Set<String> FILTERED = Set.of(
            "GET /v1/steppe/intentions",
            "GET /v1/namespaces",
            "GET /v1/node/pools",
            "GET /v1/vars",
            "GET /v1/steppe/capabilities",
            "GET /v1/acl/policies",
            "GET /v1/acl/roles");

    /** Well-formed for scaling, which the gateway looks at before any scheduler does. */
    private static final String BODY = "{\"Target\": {\"Group\": \"x\"}}";

    private static InProcessServices services;
    private static RunningService scheduler;
    private static RunningService gateway;
    private static RunningService agent;

    private record Route(String method, String pattern) {
        String name() {
            return (method.equals("POST") ? "PUT" : method) + " " + pattern;
        }

        ApiTestClient.Reply callAt(ApiTestClient api) {
            return api.request(method, pattern.replaceAll("\\{[^}]*}|\\*\\*", "x"), method.equals("GET") ? null : BODY);
        }
    }

    @BeforeAll
    static void start(@TempDir Path home) {
        services = new InProcessServices(home);
        scheduler = services.scheduler("--acl");
        gateway = services.gateway(scheduler, "--acl");
        agent = services.agent(scheduler);
        ManagementTokenClient admin = ManagementTokenClient.bootstrap(new ApiTestClient(gateway.uri()));
        admin.api().post("/v1/var/secret", Map.of("Items", Map.of("key", "value")));
        admin.api()
                .post(
                        "/v1/acl/role",
                        Map.of(
                                "Name",
                                "role",
                                "Policies",
                                List.of(Map.of(
                                        "Name", admin.tokenThatMay("read-job").name()))));
    }

    @AfterAll
    static void stop() {
        services.close();
    }

    @Test
    void everyRouteOfTheSchedulerChecksItsCallerOrIsPublic() {
        assertThat(routesOf(scheduler))
                .hasSizeGreaterThan(100)
                .allSatisfy(route -> assertGuarded(route, new ApiTestClient(scheduler.uri())));
    }

    @Test
    void everyRouteThroughTheGatewayChecksItsCallerOrIsPublic() {
        List<Route> routes = Stream.of(gateway, scheduler, agent)
                .flatMap(service -> routesOf(service).stream())
                .filter(route ->
                        route.pattern().startsWith("/v1/") || routesOf(gateway).contains(route))
                .toList();
        assertThat(routes)
                .contains(new Route("PUT", "/v1/jobs/parse"), new Route("GET", "/v1/client/allocation/{id}/exec"));
        assertThat(routes).allSatisfy(route -> assertGuarded(route, new ApiTestClient(gateway.uri())));
    }

    @Test
    void everyRouteOfTheAgentNeedsATicketOrIsPublic() {
        assertThat(routesOf(agent))
                .hasSizeGreaterThan(10)
                .allSatisfy(route -> assertGuarded(route, new ApiTestClient(agent.uri())));
    }

    @Test
    void aPathThatTheGatewayPassesOnButNoRuleCoversIsDenied() {
        ApiTestClient.Reply reply =
                new ApiTestClient(gateway.uri()).request("GET", "/v1/client/allocation/x/novelty", null);
        assertThat(reply.status() + " " + reply.text())
                .isEqualTo("403 Permission denied: no access rule covers this route");
    }

    private static void assertGuarded(Route route, ApiTestClient api) {
        if (PUBLIC.contains(route.name())) {
            return;
        }
        ApiTestClient.Reply reply = route.callAt(api);
        String answer = reply.status() + " " + reply.text();
        if (reply.status() == 501) {
            assertThat(answer).contains("is not supported");
        } else if (FILTERED.contains(route.name())) {
            assertThat(answer).as(route.name()).isEqualTo("200 []");
        } else {
            assertThat(answer)
                    .as("%s, which needs a line in RouteRules", route.name())
                    .startsWith("403 Permission denied")
                    .doesNotContain("no access rule");
        }
    }

    /** All but the gateway's catch-alls, which lead only to the others' routes. */
    private static List<Route> routesOf(RunningService service) {
        return service.bean(RequestMappingHandlerMapping.class).getHandlerMethods().keySet().stream()
                .flatMap(mapping -> mapping.getPatternValues().stream()
                        .filter(pattern -> !service.equals(gateway)
                                || !Set.of("/v1/**", "/.well-known/*", "/v1/client/**")
                                        .contains(pattern))
                        .flatMap(pattern -> methodsOf(
                                        mapping.getMethodsCondition().getMethods())
                                .map(method -> new Route(method, pattern))))
                .toList();
    }

    private static Stream<String> methodsOf(Set<RequestMethod> declared) {
        return declared.isEmpty()
                ? Stream.of("GET", "PUT", "POST", "DELETE")
                : declared.stream().map(RequestMethod::name);
    }
}
