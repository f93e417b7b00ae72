package dev.steppe.agent.consul.catalog;

import dev.steppe.agent.consul.http.ConsulRelay;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ExternalService;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.HttpHeaders;

/** Asks a scheduler whether a caller may change registrations, since only schedulers know tokens. */
final class RegistrationAuthorizer {
    private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(30);
    private static final int MAX_REMEMBERED = 64;

    private final NodeSchedulerClient schedulers;
    private final ConsulRelay relay;

    /** When a scheduler last said that ACLs are off, by the Host header that it accepted. */
    private final Map<String, Instant> open = new ConcurrentHashMap<>();

    RegistrationAuthorizer(NodeSchedulerClient schedulers, ConsulRelay relay) {
        this.schedulers = schedulers;
        this.relay = relay;
    }

    /** With ACLs off it seldom asks, and goes on while the schedulers are away. */
    void require(HttpServletRequest request, ExternalService.WriteRequest writes) throws IOException {
        String host = String.valueOf(request.getHeader(HttpHeaders.HOST));
        if (open.getOrDefault(host, Instant.EPOCH).plus(RECHECK_INTERVAL).isAfter(Instant.now())) {
            return;
        }
        InternalHttpRequest call = relay.onBehalfOf(request, "PUT", request.getRequestURI() + "?authorize=true")
                .body(Json.bytes(writes))
                .idempotent();
        try (InternalHttpResponse reply = schedulers.open(call)) {
            if (reply.status() != 200) {
                throw reply.refusal();
            }
            boolean aclsOff = Json.MAPPER.readValue(reply.body().readAllBytes(), Boolean.class);
            if (!aclsOff || open.size() > MAX_REMEMBERED) {
                open.clear();
            }
            if (aclsOff) {
                open.put(host, Instant.now());
            }
        } catch (Refusal e) {
            if (!isOutage(e)) {
                open.remove(host);
                throw e;
            }
            if (open.replace(host, Instant.now()) == null) {
                throw e;
            }
        }
    }

    static boolean isOutage(Refusal refusal) {
        return refusal.kind() == Refusal.Kind.UNAVAILABLE || refusal.kind() == Refusal.Kind.OUTCOME_UNKNOWN;
    }
}
