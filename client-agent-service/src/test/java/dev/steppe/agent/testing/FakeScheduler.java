package dev.steppe.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.CatalogUpdate;
import dev.steppe.model.protocol.DiskSources;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.NodeAllocations;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.Pull;
import dev.steppe.model.protocol.Reports;
import dev.steppe.model.protocol.RestartTurnRequest;
import dev.steppe.model.protocol.usage.UsageReport;
import dev.steppe.model.version.FeatureVersions;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** The scheduler's side of the agent protocol, on loopback, with the test making the decisions. */
public final class FakeScheduler implements AutoCloseable {
    public static final AgentTicketSigner TICKETS = AgentTicketSigner.forNode("the cluster secret", "node");

    /** The one token with which a user may read straight from the agent. */
    public static final String READER_TOKEN = "a-readers-token";

    private final HttpServer server;
    private final Map<String, Assignment> assignments = new HashMap<>();
    private final Map<String, AllocationReport> reports = new ConcurrentHashMap<>();
    private final List<NodeRegistration> registrations = new CopyOnWriteArrayList<>();
    private final List<IdentityTokenRequest> signed = new CopyOnWriteArrayList<>();
    private final List<UsageReport> usageReports = new CopyOnWriteArrayList<>();
    private final FakeCatalog catalog = new FakeCatalog();
    private final AtomicInteger refusedLookups = new AtomicInteger();
    private String incarnation = "first";
    private long index = 100;
    private DiskSources diskSources = new DiskSources(List.of());
    private volatile boolean reachable = true;
    private volatile RestartTurnRequest.Verdict turnVerdict = RestartTurnRequest.Verdict.UNPACED;
    private final List<RestartTurnRequest> turnRequests = new CopyOnWriteArrayList<>();
    private final Map<String, Runnable> beforeNext = new HashMap<>();

    private volatile int featureVersion = FeatureVersions.CURRENT;

    public FakeScheduler() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", this::serve);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Commits the allocations together, and returns the ID of the last. */
    public synchronized String put(Assignment... changed) {
        index++;
        Stream.of(changed).forEach(it -> assignments.put(it.id(), it.withAllocModifyIndex(index)));
        notifyAll();
        return changed[changed.length - 1].id();
    }

    public synchronized Assignment get(String id) {
        return assignments.get(id);
    }

    public void stop(String id) {
        put(get(id).withDesiredStatus(DesiredStatus.STOP));
    }

    public synchronized void collect(String id) {
        index++;
        assignments.remove(id);
        notifyAll();
    }

    /** Forgets everything, as a cluster does whose journal was wiped. */
    public synchronized void startAgain(String newIncarnation) {
        incarnation = newIncarnation;
        index = 1;
        assignments.clear();
        reports.clear();
        catalog.startAgain(newIncarnation);
        notifyAll();
    }

    /** Runs the action once, just before the next call of a route such as "pull" is answered. */
    public synchronized void beforeNext(String route, Runnable action) {
        beforeNext.put(route, action);
    }

    public synchronized void setReachable(boolean answers) {
        reachable = answers;
        notifyAll();
    }

    public synchronized void setDiskSources(DiskSources.Source... sources) {
        diskSources = new DiskSources(List.of(sources));
    }

    /** The requests for tokens so far. The Nth got the token {@code jwt-NAME-N}. */
    public List<IdentityTokenRequest> signed() {
        return signed;
    }

    public void setFeatureVersion(int version) {
        featureVersion = version;
    }

    public void setTurnVerdict(RestartTurnRequest.Verdict verdict) {
        turnVerdict = verdict;
    }

    public List<RestartTurnRequest.Step> turnSteps(String id) {
        return turnRequests.stream()
                .filter(request -> request.allocationId().equals(id))
                .map(RestartTurnRequest::step)
                .toList();
    }

    public List<UsageReport> usageReports() {
        return usageReports;
    }

    public FakeCatalog catalog() {
        return catalog;
    }

    public int refusedLookups() {
        return refusedLookups.get();
    }

    public List<NodeRegistration> registrations() {
        return registrations;
    }

    public AllocationReport report(String id) {
        return reports.getOrDefault(id, AllocationReport.NONE);
    }

    public AllocationReport await(String id, ClientStatus status) {
        AllocationReport reached =
                await(id, report -> report.status() == status || report.status().ended());
        assertThat(reached.status()).as("%s", reached).isEqualTo(status);
        return reached;
    }

    public AllocationReport await(String id, Predicate<AllocationReport> wanted) {
        return until(() -> report(id), wanted);
    }

    public static <T> T until(Callable<T> read, Predicate<? super T> wanted) {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(10))
                .until(read, wanted);
    }

    @Override
    public void close() {
        setReachable(false);
        server.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            refusedLookups.addAndGet(!reachable && path.endsWith("/lookup") ? 1 : 0);
            String token = exchange.getRequestHeaders().getFirst(CallerTokenAndAddressHeaders.TOKEN_HEADER);
            if (reachable && path.endsWith("/authorize") && !READER_TOKEN.equals(token)) {
                exchange.sendResponseHeaders(403, 0);
                exchange.getResponseBody().write("Permission denied".getBytes(StandardCharsets.UTF_8));
                return;
            }
            Object reply = reachable ? route(path, exchange) : null;
            byte[] body = reply instanceof CatalogUpdate update ? update.encode() : Json.bytes(reply);
            exchange.sendResponseHeaders(reply == null ? 503 : 200, body.length);
            exchange.getResponseBody().write(body);
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }

    private Object route(String path, HttpExchange exchange) throws InterruptedException {
        if (path.endsWith("/catalog")) {
            return catalog.copy(exchange.getRequestURI().getQuery());
        }
        if (path.endsWith("/external-services")) {
            return catalog.sync(Json.MAPPER.readValue(exchange.getRequestBody(), ExternalService.OfAgent.class));
        }
        if (path.contains("/consul/v1/agent/")) {
            return true; // ACLs are off.
        }
        if (path.endsWith("/lookup")) {
            return catalog.lookUp(
                    Json.MAPPER.readValue(exchange.getRequestBody(), Lookup.class),
                    exchange.getRequestURI().getQuery());
        }
        return path.endsWith("/services")
                ? catalog.advertise(Json.MAPPER.readValue(exchange.getRequestBody(), Advertisements.class))
                : answer(exchange);
    }

    private synchronized Object answer(HttpExchange exchange) throws InterruptedException {
        String path = exchange.getRequestURI().getPath();
        InputStream body = exchange.getRequestBody();
        String route = path.substring(path.lastIndexOf('/') + 1);
        if (beforeNext.containsKey(route)) {
            beforeNext.remove(route).run();
        }
        return switch (route) {
            case "register" -> {
                NodeRegistration registration = Json.MAPPER.readValue(body, NodeRegistration.class);
                registration.running().forEach(this::put);
                registrations.add(registration);
                yield session();
            }
            case "watch" ->
                watch(Long.parseLong(exchange.getRequestURI().getQuery().replaceAll(".*index=(\\d+).*", "$1")));
            case "pull" ->
                new Pull.Reply(Json.MAPPER.readValue(body, Pull.class).ids().stream()
                        .map(assignments::get)
                        .filter(Objects::nonNull)
                        .toList());
            case "restart-turn" -> {
                RestartTurnRequest request = Json.MAPPER.readValue(body, RestartTurnRequest.class);
                turnRequests.add(request);
                yield new RestartTurnRequest.Reply(turnVerdict, "0123456789abcdef", index);
            }
            case "usage" -> {
                UsageReport report = Json.MAPPER.readValue(body, UsageReport.class);
                usageReports.add(report);
                long received = report.windows().isEmpty()
                        ? report.after()
                        : report.windows().getLast().sequence();
                yield new UsageReport.Reply(Duration.ofSeconds(1), Duration.ofMinutes(5), received);
            }
            case "disk-sources" -> diskSources;
            case "identity" -> {
                signed.add(Json.MAPPER.readValue(body, IdentityTokenRequest.class));
                String header = incarnation.equals("first") ? "" : "key-of-" + incarnation + ".";
                yield new IdentityTokenRequest.Reply(
                        header + "jwt-" + signed.getLast().name() + "-" + signed.size());
            }
            case "report" -> {
                reports.putAll(Json.MAPPER.readValue(body, Reports.class).allocations());
                yield new Reports.Reply(index);
            }
            default -> session();
        };
    }

    private NodeAllocations watch(long after) throws InterruptedException {
        while (reachable && index <= after) {
            wait();
        }
        Map<String, Long> indexes = new HashMap<>();
        assignments.forEach((id, assignment) -> indexes.put(id, assignment.allocModifyIndex()));
        return reachable ? new NodeAllocations(incarnation, index, indexes) : null;
    }

    private NodeSession session() {
        return new NodeSession(
                incarnation,
                index,
                "global",
                Duration.ofMillis(200),
                TICKETS.nodeKey(),
                featureVersion,
                "eligible",
                false);
    }
}
