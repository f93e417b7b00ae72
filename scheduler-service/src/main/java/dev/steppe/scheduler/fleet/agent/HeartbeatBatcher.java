package dev.steppe.scheduler.fleet.agent;

import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Gathers the heartbeats that reach a follower, and sends them to the leader together. Each waits for the leader's answer,
 * so an agent never takes itself for connected through a follower that is cut off.
 *
 * <p>The request that opens a batch also sends it, so there is no thread here.
 */
@Component
final class HeartbeatBatcher implements AutoCloseable {
    static final String ROUTE = "/internal/v1/heartbeats";

    private static final Duration GATHERING_TIME = Duration.ofMillis(100);

    /** Below the agents' own timeout, so that they hear of the failure and try another scheduler. */
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final FailoverSchedulerClient leader;
    private final AdvertisedAddress address;
    private @Nullable Batch open;

    record Heartbeats(String follower, Set<String> nodeIds) {}

    /** A node that is missing must register again. */
    record Sessions(Map<String, NodeSession> byNode) {}

    private record Batch(Set<String> nodeIds, CompletableFuture<Sessions> reply) {}

    HeartbeatBatcher(StateReplica replica, SecretSettings secrets, ServiceTlsContext tls, AdvertisedAddress address) {
        this.address = address;
        this.leader = FailoverSchedulerClient.following(
                replica::leader,
                InternalCallAuthHeaders.scheduler(secrets.requireClusterSecret()),
                tls.towards(ServiceRole.SCHEDULER));
    }

    /** Empty if the node's session has ended. */
    Optional<NodeSession> renew(String nodeId) {
        Batch batch;
        boolean opens;
        synchronized (this) {
            opens = open == null;
            batch = open == null ? new Batch(new HashSet<>(), new CompletableFuture<>()) : open;
            open = batch;
            batch.nodeIds().add(nodeId);
        }
        if (opens) {
            LockSupport.parkNanos(GATHERING_TIME.toNanos());
            send(batch);
        }
        return Optional.ofNullable(
                StateCommandSubmitter.await(batch.reply()).byNode().get(nodeId));
    }

    private void send(Batch batch) {
        synchronized (this) {
            open = null;
        }
        try {
            InternalHttpRequest call =
                    InternalHttpRequest.post(ROUTE, new Heartbeats(address.hostPort(), batch.nodeIds()));
            batch.reply().complete(leader.call(call.idempotent().timeout(TIMEOUT), Sessions.class));
        } catch (RuntimeException e) {
            // Whatever the leader had against this follower, the agents are not to blame, and should try another.
            batch.reply()
                    .completeExceptionally(Refusal.unavailable("the leader took no heartbeats: " + e.getMessage()));
        }
    }

    @Override
    public void close() {
        leader.close();
    }
}
