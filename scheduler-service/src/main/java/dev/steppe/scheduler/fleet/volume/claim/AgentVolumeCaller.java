package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.io.IOException;
import java.net.URI;
import java.time.InstantSource;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;

/** Sends a step to an agent, with a ticket. */
@Component
final class AgentVolumeCaller implements VolumeCaller, AutoCloseable {
    private static final int MAX_REPLY_BYTES = 16 << 20;

    private final String clusterSecret;
    private final HttpConnectionPool connections;
    private final StateReplica replica;
    private final InstantSource clock;

    AgentVolumeCaller(SecretSettings secrets, ServiceTlsContext tls, StateReplica replica, InstantSource clock) {
        this.clusterSecret = secrets.requireClusterSecret();
        this.connections = new HttpConnectionPool(tls.towards(ServiceRole.AGENT));
        this.replica = replica;
        this.clock = clock;
    }

    @Override
    public VolumeCall.VolumeCallResult call(Node node, VolumeCall call) {
        String ticket =
                AgentTicketSigner.forNode(clusterSecret, node.id()).issue("POST", VolumeCall.ROUTE, clock.instant());
        InternalHttpRequest request = InternalHttpRequest.post(
                        VolumeCall.ROUTE, call.withIncarnation(replica.incarnation()))
                .header(AgentTicketSigner.HEADER, ticket)
                .parkedFor(VolumeCall.TIMEOUT);
        VolumeCall.VolumeCallResult result;
        try (InternalHttpResponse response = connections.open(URI.create("http://" + node.httpAddr()), request)) {
            if (response.status() != 200) {
                throw new IOException("status " + response.status());
            }
            result = Json.MAPPER.readValue(
                    response.body().readNBytes(MAX_REPLY_BYTES), VolumeCall.VolumeCallResult.class);
        } catch (IOException | JacksonException e) {
            throw new Refusal(
                    Refusal.Kind.DEPENDENCY_FAILED,
                    "the agent of node %s did not answer (%s); it is safe to try again"
                            .formatted(Ids.shorten(node.id()), Problems.quote(e.getMessage())));
        }
        if (!result.failure().isEmpty()) {
            throw new Refusal(Refusal.Kind.DEPENDENCY_FAILED, result.failure());
        }
        return result;
    }

    @Override
    public void close() {
        connections.close();
    }
}
