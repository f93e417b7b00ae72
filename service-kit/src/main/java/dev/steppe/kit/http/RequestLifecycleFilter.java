package dev.steppe.kit.http;

import dev.steppe.model.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpStatus;

/**
 * Wraps every request, outside all filters that may refuse one. It makes the path canonical, registers the request for
 * graceful shutdown and disconnect detection, and turns exceptions into error responses.
 *
 * <p>The whole request runs on one virtual thread. Shutdown and a client's disconnect both interrupt that thread, so
 * the filter clears the interrupt before it writes an error. However the request ends, the filter releases the
 * request's read permits and body memory.
 *
 * <p>For an {@link InProcessRequest}, the service that passed it on watches the client, and gets a 503 as an exception, so
 * that it can try again.
 */
final class RequestLifecycleFilter extends HttpFilter {
    private static final long serialVersionUID = 1;

    /** The status that nginx logs for a client that has disconnected. Only the metrics see it. */
    private static final int CLIENT_CLOSED_REQUEST = 499;

    private final transient InFlightRequestTracker inFlight;
    private final transient ClientDisconnectDetector disconnects;
    private final transient ExpensiveReadLimiter readLimiter;

    RequestLifecycleFilter(
            InFlightRequestTracker inFlight, ClientDisconnectDetector disconnects, ExpensiveReadLimiter readLimiter) {
        this.disconnects = disconnects;
        this.readLimiter = readLimiter;
        this.inFlight = inFlight;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException {
        if (request.getRequestURI().equals(RequestPathClassifier.PING)) {
            response.setStatus(HttpStatus.NO_CONTENT.value());
            return;
        }
        ClientDisconnectDetector.Watch watch = InProcessRequest.isOne(request) ? null : disconnects.watch(request);
        PerRequestExpensiveReadThrottle throttle = PerRequestExpensiveReadThrottle.begin(request, readLimiter);
        try {
            inFlight.enter(RequestPathClassifier.isRead(request));
            chain.doFilter(withCanonicalPath(request), response);
        } catch (IOException | ServletException | RuntimeException failure) {
            if (InProcessRequest.isOne(request)
                    && !response.isCommitted()
                    && ErrorResponseMapper.unwrap(failure) instanceof Refusal refusal
                    && refusal.kind() == Refusal.Kind.UNAVAILABLE) {
                response.setStatus(
                        Thread.currentThread().isInterrupted()
                                ? CLIENT_CLOSED_REQUEST
                                : refusal.kind().status());
                throw refusal;
            }
            boolean disconnected = watch != null && watch.end();
            // A pending interrupt would close the socket under the reply.
            boolean _ = Thread.interrupted();
            if (disconnected && !response.isCommitted()) {
                response.setStatus(CLIENT_CLOSED_REQUEST);
                return;
            }
            ErrorResponseMapper.answer(request, response, failure, inFlight.isClosing());
        } finally {
            if (watch != null && watch.end()) {
                boolean _ = Thread.interrupted();
            }
            if (throttle != null) {
                throttle.end();
            }
            RequestBodyReader.release(request);
            inFlight.leave();
        }
    }

    private static HttpServletRequest withCanonicalPath(HttpServletRequest request) {
        String path = RequestPathClassifier.canonical(request.getRequestURI());
        if (path.equals(request.getRequestURI())) {
            return request;
        }
        return new HttpServletRequestWrapper(request) {
            @Override
            public String getRequestURI() {
                return path;
            }
        };
    }
}
