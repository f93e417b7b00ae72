package dev.steppe.dev;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The calls that the development cluster makes to its own API. */
final class DevClusterApiClient implements AutoCloseable {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    private final FailoverSchedulerClient client;
    private volatile boolean closed;

    DevClusterApiClient(URI scheduler, InternalCallAuthHeaders credential, ClientTlsContextSource transport) {
        this.client = FailoverSchedulerClient.of(List.of(scheduler), credential, transport);
    }

    JsonNode call(InternalHttpRequest call) {
        return client.call(call, JsonNode.class);
    }

    Stream<JsonNode> nodes() {
        return call(InternalHttpRequest.get("/v1/nodes")).valueStream();
    }

    /** Has no practical timeout: the scheduler may be waiting for Redis, and logs that itself. */
    void awaitLeader() {
        await(
                Duration.ofDays(365),
                () -> call(InternalHttpRequest.get("/v1/jobs").query("per_page", 1))
                        .isArray());
    }

    /** Whether {@code condition} came true in time. */
    boolean await(Duration timeout, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < timeout.toNanos()) {
            try {
                if (condition.getAsBoolean()) {
                    return true;
                }
            } catch (Refusal refusal) {
                if (closed || refusal.kind() != Refusal.Kind.UNAVAILABLE) {
                    throw refusal;
                }
            }
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
        return false;
    }

    @Override
    public void close() {
        closed = true;
        client.close();
    }
}
