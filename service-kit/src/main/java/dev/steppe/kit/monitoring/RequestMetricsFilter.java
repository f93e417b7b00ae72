package dev.steppe.kit.monitoring;

import dev.steppe.kit.http.InProcessRequest;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.model.Problems;
import io.micrometer.core.instrument.Timer;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerMapping;

/** The outermost filter. It gives each request an ID, times it, and serves this process's metrics to Prometheus. */
final class RequestMetricsFilter extends HttpFilter implements Ordered {
    private static final long serialVersionUID = 1;
    private static final Logger log = LoggerFactory.getLogger(RequestMetricsFilter.class);
    private static final String SCRAPE_PATH = "/metrics";
    private static final Set<String> METHODS = Set.of("GET", "HEAD", "POST", "PUT", "DELETE");

    private final transient MetricsRegistry metrics;
    private final transient Map<TimerKey, Timer> timers = new ConcurrentHashMap<>();

    /** The labels of a timer. Callers cannot create series at will: the route is the matched pattern, not the path. */
    private record TimerKey(String method, String route, int status, boolean blocking) {}

    RequestMetricsFilter(MetricsRegistry metrics) {
        this.metrics = metrics;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        long start = System.nanoTime();
        response.setHeader(CurrentRequestId.HEADER, CurrentRequestId.begin(request));
        try {
            if (request.getRequestURI().equals(SCRAPE_PATH) && RequestPathClassifier.isRead(request)) {
                metrics.writePrometheus(response);
            } else {
                chain.doFilter(request, response);
            }
        } finally {
            record(request, response.getStatus(), Duration.ofNanos(System.nanoTime() - start));
            if (!InProcessRequest.isOne(request)) {
                CurrentRequestId.end();
            }
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    private void record(HttpServletRequest request, int status, Duration took) {
        TimerKey key = new TimerKey(
                METHODS.contains(request.getMethod()) ? request.getMethod() : "other",
                request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE) instanceof String route
                        ? route
                        : "other",
                status,
                RequestPathClassifier.mayPark(request));
        timers.computeIfAbsent(key, this::timer).record(took);
        if (log.isDebugEnabled()) {
            // Never the query, which may hold a ticket.
            log.debug(
                    "{} {} {} in {} ms",
                    key.method(),
                    Problems.quote(request.getRequestURI()),
                    status,
                    took.toMillis());
        }
    }

    private Timer timer(TimerKey key) {
        return Timer.builder("steppe.http.requests")
                .tag("method", key.method())
                .tag("route", key.route())
                .tag("status", String.valueOf(key.status()))
                .tag("blocking", String.valueOf(key.blocking()))
                .register(metrics.registry());
    }
}
