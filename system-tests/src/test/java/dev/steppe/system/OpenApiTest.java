package dev.steppe.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import tools.jackson.databind.JsonNode;

class OpenApiTest {
    private static final ProcessSandbox SANDBOX = new ProcessSandbox();
    private static ApiTestClient api;
    private static JsonNode document;

    @BeforeAll
    static void start() {
        api = SANDBOX.dev().api();
        document = api.get("/v1/steppe/openapi.json");
    }

    @AfterAll
    static void stop() throws IOException {
        SANDBOX.close();
    }

    @Test
    void itDescribesExactlyThePublicRoutesOfAllThreeServices() {
        Set<String> described = new TreeSet<>();
        document.path("paths")
                .forEachEntry(
                        (path, item) -> item.propertyNames().forEach(method -> described.add(route(method, path))));

        assertThat(described).containsExactlyInAnyOrderElementsOf(mappedRoutes());
    }

    /** When this fails, correct query-parameters.txt in the gateway. */
    @Test
    void eachRouteListsExactlyTheQueryParametersThatItReads() {
        QueryParameterScanner scanner = new QueryParameterScanner();
        Map<String, Set<String>> read = new TreeMap<>();
        handlers()
                .forEach(handler -> routesOf(handler)
                        .forEach(route -> read.computeIfAbsent(route, _ -> new TreeSet<>())
                                .addAll(parametersRead(route, handler, scanner))));
        Map<String, Set<String>> described = new TreeMap<>();
        document.path("paths")
                .forEachEntry((path, item) -> item.forEachEntry(
                        (method, operation) -> described.put(route(method, path), queryParameters(operation))));

        assertThat(described.entrySet()).containsExactlyInAnyOrderElementsOf(read.entrySet());
    }

    /** Asks the running cluster, so that it does not share a mistake with the scanner. */
    @Test
    void aMalformedValueIsRefusedExactlyWhereItsParameterIsListed() {
        api.register(TestJobs.service("probed", 0, "true"));
        List<String> probed = new ArrayList<>();
        document.path("paths").forEachEntry((path, item) -> {
            String url = path.replace("/job/{id}", "/job/probed");
            if (url.contains("{")
                    || !item.at("/get/responses/200").has("content")
                    || api.request("GET", url, null).status() != 200) {
                return;
            }
            probed.add(path);
            // Some lists read the paging parameters only when they are given a page size.
            for (String name : List.of("index", "wait", "per_page", "reverse", "filter", "meta", "all")) {
                assertThat(api.request("GET", url + "?" + name + "=(&per_page=1", null)
                                        .status()
                                == 400)
                        .as("%s refuses a malformed %s", path, name)
                        .isEqualTo(queryParameters(item.path("get")).contains(name));
            }
        });

        assertThat(probed).contains("/v1/jobs", "/v1/job/{id}/scale", "/v1/status/leader");
    }

    @Test
    void everyReferenceLeadsToASchema() {
        assertThat(document.findValuesAsString("$ref"))
                .isNotEmpty()
                .allMatch(reference -> document.at(reference.substring(1)).has("properties"));
    }

    @Test
    void realRepliesHaveTheFieldsAndTypesThatItGives() {
        api.register(TestJobs.service("web", 1, "exec sleep 600"));
        api.post("/v1/job/web/scale", TestJobs.scaleTo(1, 0));
        JsonNode allocation = api.awaitAllocations("web", "running", 1).getFirst();
        Map<String, String> idByRoute = Map.of(
                "/v1/jobs", "",
                "/v1/nodes", "",
                "/v1/job/{id}", "web",
                "/v1/job/{id}/scale", "web",
                "/v1/job/{id}/evaluations", "web",
                "/v1/allocation/{id}", allocation.path("ID").asString(),
                "/v1/node/{id}", allocation.path("NodeID").asString());

        idByRoute.forEach((route, id) -> assertFits(
                route,
                api.get(route.replace("{id}", id)),
                document.path("paths").path(route).at("/get/responses/200/content/application~1json/schema")));
    }

    private static void assertFits(String where, JsonNode value, JsonNode schema) {
        assertThat(schema.isObject()).as("%s is described", where).isTrue();
        if (schema.has("$ref")) {
            assertFits(where, value, document.at(schema.path("$ref").asString().substring(1)));
        } else if (schema.has("anyOf")) {
            assertFits(where, value, schema.path("anyOf").path(value.isNull() ? 1 : 0));
        } else if (schema.has("type")) {
            assertThat(schema.path("type").asString().replace("integer", "number"))
                    .as(where)
                    .isEqualToIgnoringCase(value.getNodeType().name());
            if (value.isArray()) {
                value.forEach(item -> assertFits(where + "[]", item, schema.path("items")));
            }
            value.forEachEntry((name, field) -> assertFits(
                    where + "." + name,
                    field,
                    schema.has("properties")
                            ? schema.path("properties").path(name)
                            : schema.path("additionalProperties")));
        }
    }

    /** Read from the annotations of every class, which is not how the document comes by them. */
    private static Set<String> mappedRoutes() {
        return handlers().flatMap(OpenApiTest::routesOf).collect(Collectors.toSet());
    }

    private static Stream<Method> handlers() {
        return new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .withImportOption(location -> location.contains("Controller"))
                        .importPackages("dev.steppe")
                        .stream()
                        .flatMap(type -> Stream.of(type.reflect().getDeclaredMethods()));
    }

    /** What the handler reads, and what is read for it before and after. */
    private static Set<String> parametersRead(String route, Method handler, QueryParameterScanner scanner) {
        String service = handler.getDeclaringClass().getName().split("\\.", -1)[2];
        // The gateway's handlers only pass a query on.
        Set<String> names = service.equals("gateway") ? new TreeSet<>() : scanner.readBy(handler);
        names.add("region"); // CrossRegionRequestForwarder
        if (service.equals("scheduler") && route.startsWith("GET ")) {
            names.add("stale"); // LeaderForwardingFilter
        }
        if (handler.getReturnType() != void.class) {
            names.add("pretty"); // ResponseWriter
        }
        if (route.contains(" /v1/client/") && !route.contains("{}")) {
            names.add("node_id"); // AgentProxyController
        }
        if (route.endsWith(" /v1/jobs/parse") || route.endsWith(" /v1/steppe/job-file")) {
            names.add("namespace"); // RouteAccessRules
        }
        return names;
    }

    private static Set<String> queryParameters(JsonNode operation) {
        return operation
                .path("parameters")
                .valueStream()
                .filter(parameter -> parameter.path("in").asString().equals("query"))
                .map(parameter -> parameter.path("name").asString())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Stream<String> routesOf(Method method) {
        RequestMapping own = AnnotatedElementUtils.findMergedAnnotation(method, RequestMapping.class);
        RequestMapping shared = method.getDeclaringClass().getAnnotation(RequestMapping.class);
        if (own == null) {
            return Stream.empty();
        }
        return (own.path().length == 0 ? Stream.of("") : Stream.of(own.path()))
                .map(path -> shared == null ? path : shared.value()[0] + path)
                .filter(path -> path.startsWith("/v1/") && !path.endsWith("**"))
                .flatMap(path -> Stream.of(own.method()).map(verb -> route(verb.name(), path)));
    }

    private static String route(String method, String path) {
        return method.toUpperCase(Locale.ROOT) + " " + path.replaceAll("\\{[^}]*}", "{}");
    }
}
