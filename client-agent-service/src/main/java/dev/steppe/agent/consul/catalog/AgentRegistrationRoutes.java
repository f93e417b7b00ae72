package dev.steppe.agent.consul.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.consul.http.ConsulRelay;
import dev.steppe.agent.consul.http.LocalConsulRoute;
import dev.steppe.agent.discovery.external.ExternalCheck;
import dev.steppe.agent.discovery.external.ExternalServiceRegistry;
import dev.steppe.agent.discovery.external.ExternalServiceRegistry.Registrations;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.protocol.ConsulJson;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.ExternalService.WriteRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.util.UriUtils;

/** The writes under {@code /v1/agent}. A scheduler answers the reads, from the catalogue. */
@Component
final class AgentRegistrationRoutes implements LocalConsulRoute {
    private static final Pattern ROUTE = Pattern.compile(
            "/v1/agent/(?:(service/register|check/register|maintenance)|(service/(?:deregister|maintenance)|check/(?:deregister|pass|warn|fail|update))/(.+))");

    /** An ID that neither a service nor the node has. */
    private static final String NO_SERVICE = " ";

    private final ExternalServiceRegistry registry;
    private final RegistrationAuthorizer authorizer;

    AgentRegistrationRoutes(ExternalServiceRegistry registry, NodeSchedulerClient schedulers, ConsulRelay relay) {
        this.registry = registry;
        this.authorizer = new RegistrationAuthorizer(schedulers, relay);
    }

    @Override
    public boolean serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Matcher route = ROUTE.matcher(request.getRequestURI());
        if (!route.matches()) {
            return false;
        }
        if (!request.getMethod().equals("PUT")) {
            response.setStatus(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
            response.setHeader(HttpHeaders.ALLOW, "PUT");
            return true;
        }
        byte[] body = RequestBodyReader.read(request);
        String id = route.group(3) == null ? "" : UriUtils.decode(route.group(3), StandardCharsets.UTF_8);
        String note = requireNonNullElse(request.getParameter("note"), "");
        switch (requireNonNullElse(route.group(1), route.group(2))) {
            case "service/register" -> registerService(request, ConsulJson.of(body));
            case "service/deregister" -> change(request, id, registered -> registered.removeService(id));
            case "check/register" -> registerCheck(request, ConsulJson.of(body));
            case "check/deregister" ->
                change(request, NO_SERVICE, registered -> registered.checks().remove(id));
            case "check/pass" -> report(request, id, ServiceHealth.PASSING, note);
            case "check/warn" -> report(request, id, ServiceHealth.WARNING, note);
            case "check/fail" -> report(request, id, ServiceHealth.CRITICAL, note);
            case "check/update" -> update(request, id, ConsulJson.of(body));
            case "maintenance" -> maintain(request, "_node_maintenance", "Node Maintenance Mode", "");
            default -> maintain(request, "_service_maintenance:" + id, "Service Maintenance Mode", id);
        }
        registry.awaitPublished();
        return true;
    }

    private void registerService(HttpServletRequest request, ConsulJson body) throws IOException {
        ExternalService service = ExternalService.read(body, "Name");
        List<ConsulJson> given = body.objects("Check", "Checks");
        Map<String, ExternalCheck> checks = new TreeMap<>();
        for (ConsulJson check : given) {
            String id = check.text(
                    "CheckID",
                    check.text("ID", "service:" + service.id() + (given.size() > 1 ? ":" + (checks.size() + 1) : "")));
            check.skip("ServiceID");
            String name = check.text("Name", "Service '" + service.name() + "' check");
            if (checks.put(id, ConsulCheckReader.read(check, id, name, service.id())) != null) {
                throw Refusal.invalid("two checks have the ID " + Problems.quote(id));
            }
        }
        body.requireAllRead();
        boolean replace = !"false".equals(requireNonNullElse(request.getParameter("replace-existing-checks"), "false"));
        change(request, service.id(), registered -> {
            registered.services().put(service.id(), service);
            if (replace) {
                registered
                        .checks()
                        .values()
                        .removeIf(check -> check.serviceId().equals(service.id())
                                && !checks.containsKey(check.id())
                                && !check.id().startsWith("_service_maintenance"));
            }
            checks.values().forEach(check -> put(registered, check));
        });
    }

    private void registerCheck(HttpServletRequest request, ConsulJson body) throws IOException {
        String name = body.text("Name");
        String serviceId = body.text("ServiceID");
        ExternalCheck check =
                ConsulCheckReader.read(body, body.text("ID", body.text("CheckID", name)), name, serviceId);
        body.requireAllRead();
        change(request, serviceId, registered -> put(registered, check));
    }

    /** A check that is registered again keeps its status, so that its service stays in DNS. */
    private static void put(Registrations registered, ExternalCheck check) {
        registered
                .checks()
                .merge(
                        check.id(),
                        check,
                        (old, _) -> check.withState(check.state()
                                .withStatus(old.state().status())
                                .withOutput(old.state().output())));
    }

    private void maintain(HttpServletRequest request, String checkId, String name, String serviceId)
            throws IOException {
        String enable = String.valueOf(request.getParameter("enable")).toLowerCase(Locale.ROOT);
        if (!Set.of("true", "false", "1", "0").contains(enable)) {
            throw Refusal.invalid("the parameter enable must be true or false");
        }
        String reason = requireNonNullElse(request.getParameter("reason"), "");
        change(request, serviceId, registered -> {
            if (!serviceId.isEmpty() && !registered.services().containsKey(serviceId)) {
                throw Refusal.notFound("external service", serviceId);
            }
            if (enable.equals("true") || enable.equals("1")) {
                registered.checks().put(checkId, ExternalCheck.maintenance(checkId, name, serviceId, reason));
            } else {
                registered.checks().remove(checkId);
            }
        });
    }

    private void update(HttpServletRequest request, String id, ConsulJson body) throws IOException {
        ServiceHealth status = body.status("Status", ServiceHealth.PENDING);
        String output = body.text("Output");
        body.requireAllRead();
        if (status == ServiceHealth.PENDING) {
            throw Refusal.invalid("Status must be passing, warning or critical");
        }
        report(request, id, status, output);
    }

    private void report(HttpServletRequest request, String id, ServiceHealth status, String output) throws IOException {
        String service = registry.serviceOfTtl(id);
        try {
            authorizer.require(
                    request, new WriteRequest(service.isEmpty() ? List.of() : List.of(service), service.isEmpty()));
        } catch (Refusal e) {
            // A service that keeps reporting must not drop out of DNS because no scheduler can check its token.
            if (RegistrationAuthorizer.isOutage(e) && status.takesTraffic()) {
                registry.postpone(id);
            }
            throw e;
        }
        registry.report(id, status, output);
    }

    /** Tries the edit on a copy, to learn which rights it needs. It is applied only if it then still needs no others. */
    private void change(HttpServletRequest request, String serviceId, Consumer<Registrations> edit) throws IOException {
        WriteRequest needed = writesOf(registry.registrations(), serviceId, edit);
        authorizer.require(request, needed);
        registry.change(registered -> {
            WriteRequest now = writesOf(registered, serviceId, edit);
            if (!needed.services().containsAll(now.services()) || (now.node() && !needed.node())) {
                throw Refusal.conflict("another caller has just changed this registration; try again");
            }
        });
    }

    /** Applies the edit. The service that the request names counts even if nothing changes, and so does the node for "". */
    private static WriteRequest writesOf(Registrations registered, String serviceId, Consumer<Registrations> edit) {
        Registrations before = new Registrations(Map.copyOf(registered.services()), Map.copyOf(registered.checks()));
        edit.accept(registered);
        Set<String> ids = new HashSet<>(Set.of(serviceId));
        Stream.of(before, registered)
                .flatMap(side -> side.checks().values().stream())
                .filter(check -> !Objects.equals(
                        before.checks().get(check.id()), registered.checks().get(check.id())))
                .forEach(check -> ids.add(check.serviceId()));
        List<String> names = Stream.of(before, registered)
                .flatMap(side -> ids.stream()
                        .flatMap(id -> Stream.ofNullable(side.services().get(id))))
                .map(ExternalService::name)
                .distinct()
                .toList();
        return new WriteRequest(names, ids.contains(""));
    }
}
