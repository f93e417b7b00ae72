package dev.steppe.kit.client;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls whichever scheduler will answer: the leader if it is known, else the others in a shuffled order.
 *
 * <p>Reads are retried. A write is retried only if it provably did not apply: it was never sent, or the answer was 503.
 * Every failure is a {@link Refusal}: {@code UNAVAILABLE} if nothing was applied, else {@code OUTCOME_UNKNOWN}.
 *
 * <p>The client is thread-safe, and each call blocks its caller's thread. Ordinary calls and parked calls (long polls
 * and streams) have separate bulkheads, so parked calls cannot crowd out the others. One background thread has each
 * {@link SchedulerEndpointWithCircuitBreaker} check whether its scheduler has frozen.
 */
public final class FailoverSchedulerClient implements GaugeSource, AutoCloseable {
    /** Schedulers name their leader in this reply header, as {@code host:port}. */
    public static final String LEADER_HEADER = "X-Steppe-Leader";

    private static final int MAX_CALLS = 4_096;
    private static final int MAX_PARKED_CALLS = 20_000;
    private static final Duration LIVENESS_CHECK_INTERVAL = Duration.ofMillis(250);

    /** Longer than a failover takes. */
    private static final Duration WAIT_FOR_LEADER = Duration.ofSeconds(5);

    /** A leader that is silent for this long has lost its lease, and another has taken over. */
    private static final Duration PING_TIMEOUT = Duration.ofSeconds(5);

    /** A lone scheduler gets longer, because there is no other to fail over to. */
    private static final Duration PING_TIMEOUT_OF_ONLY_SCHEDULER = Duration.ofSeconds(15);

    private static final IntervalFunction BACK_OFF =
            IntervalFunction.ofExponentialRandomBackoff(Duration.ofMillis(20), 2, 0.5, Duration.ofMillis(150));

    private final Supplier<List<URI>> addresses;
    private final InternalCallAuthHeaders credential;
    private final CallLimits limits;
    private final HttpConnectionPool connections;
    private final Map<URI, SchedulerEndpointWithCircuitBreaker> endpoints = new ConcurrentHashMap<>();
    private final Bulkhead calls;
    private final Bulkhead parkedCalls;
    private final Thread livenessChecker =
            Thread.ofVirtual().name("scheduler-watch").start(this::checkLiveness);
    private volatile @Nullable String leader;
    private volatile @Nullable FilterChain inProcess;
    private volatile boolean closed;

    /** {@code retryWindow} is how long a call is retried. */
    record CallLimits(Duration retryWindow, Duration pingTimeout, int calls, int parkedCalls) {
        CallLimits(Duration retryWindow, Duration pingTimeout) {
            this(retryWindow, pingTimeout, MAX_CALLS, MAX_PARKED_CALLS);
        }
    }

    FailoverSchedulerClient(
            Supplier<List<URI>> addresses,
            InternalCallAuthHeaders credential,
            ClientTlsContextSource transport,
            CallLimits limits) {
        this.connections = new HttpConnectionPool(transport);
        this.addresses = addresses;
        this.credential = credential;
        this.limits = limits;
        this.calls = bulkhead("calls", limits.calls());
        this.parkedCalls = bulkhead("long polls and streams", limits.parkedCalls());
    }

    public static FailoverSchedulerClient of(List<URI> schedulers, InternalCallAuthHeaders credential) {
        return of(schedulers, credential, ClientTlsContextSource.PLAIN);
    }

    public static FailoverSchedulerClient of(
            List<URI> schedulers, InternalCallAuthHeaders credential, ClientTlsContextSource transport) {
        if (transport.context().isEmpty() && schedulers.stream().anyMatch(uri -> "https".equals(uri.getScheme()))) {
            throw new StartupException("--schedulers has an https address, which needs --tls-dir");
        }
        List<URI> shuffled = new ArrayList<>(schedulers.stream()
                .map(uri -> ServerAddressParser.parse("--schedulers", uri.toString()))
                .distinct()
                .toList());
        Collections.shuffle(shuffled);
        Duration pingTimeout = shuffled.size() == 1 ? PING_TIMEOUT_OF_ONLY_SCHEDULER : PING_TIMEOUT;
        return new FailoverSchedulerClient(
                () -> shuffled, credential, transport, new CallLimits(WAIT_FOR_LEADER, pingTimeout));
    }

    /** A client of another region's gateway. It does not retry during an election, because that gateway does. */
    public static FailoverSchedulerClient ofRegion(URI gateway, ClientTlsContextSource transport) {
        return new FailoverSchedulerClient(
                () -> List.of(gateway),
                InternalCallAuthHeaders.none(),
                transport,
                new CallLimits(Duration.ZERO, PING_TIMEOUT));
    }

    /** A follower's client of the leader. It does not retry during an election, because the follower's callers do. */
    public static FailoverSchedulerClient following(
            Supplier<Optional<String>> leaderHostPort,
            InternalCallAuthHeaders credential,
            ClientTlsContextSource transport) {
        Supplier<List<URI>> leader = () -> leaderHostPort.get().flatMap(ServerAddressParser::tryParse).stream()
                .toList();
        return new FailoverSchedulerClient(leader, credential, transport, new CallLimits(Duration.ZERO, PING_TIMEOUT));
    }

    /** Makes the call and reads its JSON reply. A reply that is not a success is thrown as its refusal. */
    public <T> T call(InternalHttpRequest call, Class<T> replyType) {
        return Json.MAPPER.readValue(fetch(call), replyType);
    }

    /** As {@link #call}, where only success matters. */
    public void send(InternalHttpRequest call) {
        byte[] _ = fetch(call);
    }

    /** Makes the call and returns the reply, whatever its status, as soon as its headers are there. */
    public InternalHttpResponse open(InternalHttpRequest call) {
        Bulkhead bulkhead = acquirePermit(call);
        try {
            return retrying(call, (_, response) -> response).whenClosed(bulkhead::onComplete);
        } catch (RuntimeException e) {
            bulkhead.onComplete();
            throw e;
        }
    }

    /**
     * Passes a user's request on, and writes the reply. A scheduler in this process gets it on this thread. If that one
     * cannot serve it just now, the call goes over the network, with the usual retries.
     */
    public void relay(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        InternalHttpRequest call = HttpProxyRelay.callFor(request);
        FilterChain scheduler = inProcess;
        if (scheduler != null && call.isRepeatable()) {
            Bulkhead bulkhead = acquirePermit(call);
            try {
                scheduler.doFilter(HttpProxyRelay.inProcess(request, call), response);
                return;
            } catch (Refusal refusal) {
                if (refusal.kind() != Refusal.Kind.UNAVAILABLE
                        || Thread.currentThread().isInterrupted()) {
                    throw refusal;
                }
            } finally {
                bulkhead.onComplete();
            }
        }
        HttpProxyRelay.copy(open(call), response);
    }

    /** Names the entry point of a scheduler in this process, for {@link #relay}. */
    public void useInProcess(FilterChain scheduler) {
        inProcess = scheduler;
    }

    @Override
    public void read(Sink sink) {
        endpoints.forEach((address, endpoint) -> sink.gauge(
                "steppe.client.breaker.open",
                endpoint.isBreakerOpen() ? 1 : 0,
                "scheduler",
                address.getRawAuthority()));
        sink.gauge("steppe.client.calls", inUse(calls), "kind", "ordinary");
        sink.gauge("steppe.client.calls", inUse(parkedCalls), "kind", "parked");
    }

    /** Also ends the calls that are under way. */
    @Override
    public void close() {
        closed = true;
        livenessChecker.interrupt();
        endpoints.values().forEach(SchedulerEndpointWithCircuitBreaker::abortCalls);
        connections.close();
    }

    private byte[] fetch(InternalHttpRequest call) {
        Bulkhead bulkhead = acquirePermit(call);
        try {
            return retrying(call, (endpoint, response) -> {
                try (response) {
                    if (response.status() >= 300) {
                        throw response.refusal();
                    }
                    return response.body().readAllBytes();
                } catch (IOException e) {
                    throw endpoint.lost(call, e);
                }
            });
        } finally {
            bulkhead.onComplete();
        }
    }

    private Bulkhead acquirePermit(InternalHttpRequest call) {
        Bulkhead bulkhead = call.isParked() ? parkedCalls : calls;
        if (bulkhead.tryAcquirePermission()) {
            return bulkhead;
        } else if (Thread.currentThread().isInterrupted()) {
            throw Refusal.unavailable("the call was interrupted");
        }
        throw new Refusal(Refusal.Kind.OVERLOADED, "too many " + bulkhead.getName() + " at once; try again shortly");
    }

    private <T> T retrying(
            InternalHttpRequest call, BiFunction<SchedulerEndpointWithCircuitBreaker, InternalHttpResponse, T> read) {
        try {
            try {
                return tryEachScheduler(call, read);
            } catch (RetryableCallException first) {
                if (limits.retryWindow().isZero()) {
                    throw first;
                }
                // The retry window starts at the first failure, because a long poll may fail minutes after it began.
                return retryUntil(System.nanoTime() + limits.retryWindow().toNanos())
                        .executeSupplier(() -> tryEachScheduler(call, read));
            }
        } catch (RetryableCallException last) {
            throw last.toRefusal();
        }
    }

    private Retry retryUntil(long deadline) {
        return Retry.of(
                "schedulers",
                RetryConfig.custom()
                        .maxAttempts(Integer.MAX_VALUE)
                        .intervalFunction(BACK_OFF)
                        .retryOnException(e -> e instanceof RetryableCallException && System.nanoTime() - deadline < 0)
                        .build());
    }

    private <T> T tryEachScheduler(
            InternalHttpRequest call, BiFunction<SchedulerEndpointWithCircuitBreaker, InternalHttpResponse, T> read) {
        RetryableCallException last = null;
        for (URI address : call.prefersLeader() ? leaderFirst() : addresses.get()) {
            if (closed || Thread.currentThread().isInterrupted()) {
                throw Refusal.unavailable("this server is stopping");
            }
            SchedulerEndpointWithCircuitBreaker endpoint = endpoints.computeIfAbsent(
                    address, _ -> new SchedulerEndpointWithCircuitBreaker(address, connections, limits.pingTimeout()));
            try {
                return read.apply(endpoint, tryScheduler(endpoint, call));
            } catch (RetryableCallException e) {
                last = e;
            }
        }
        throw last != null ? last : new RetryableCallException("none has been elected yet");
    }

    private InternalHttpResponse tryScheduler(SchedulerEndpointWithCircuitBreaker endpoint, InternalHttpRequest call) {
        InternalHttpResponse response = endpoint.open(call, credential);
        String reportedLeader = response.header(LEADER_HEADER);
        if (reportedLeader != null) {
            leader = reportedLeader;
        }
        if (response.status() == Refusal.Kind.UNAVAILABLE.status() && call.isRepeatable()) {
            try (response) {
                Refusal refusal = response.refusal();
                throw new RetryableCallException(refusal.code(), refusal.getMessage());
            }
        }
        return response;
    }

    /** Only configured addresses are ever called. If the leader goes by another name, a follower forwards to it. */
    private List<URI> leaderFirst() {
        List<URI> known = addresses.get();
        String preferred = leader;
        if (known.size() < 2 || preferred == null) {
            return known;
        }
        List<URI> ordered = new ArrayList<>(known);
        ordered.sort(Comparator.comparing(address -> !preferred.equals(address.getRawAuthority())));
        return ordered;
    }

    private void checkLiveness() {
        try {
            while (true) {
                Thread.sleep(LIVENESS_CHECK_INTERVAL);
                endpoints.values().forEach(SchedulerEndpointWithCircuitBreaker::checkLiveness);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private static int inUse(Bulkhead bulkhead) {
        Bulkhead.Metrics permits = bulkhead.getMetrics();
        return permits.getMaxAllowedConcurrentCalls() - permits.getAvailableConcurrentCalls();
    }

    private static Bulkhead bulkhead(String name, int size) {
        return Bulkhead.of(
                name, BulkheadConfig.custom().maxConcurrentCalls(size).build());
    }
}
