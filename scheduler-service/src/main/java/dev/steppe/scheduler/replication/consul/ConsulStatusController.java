package dev.steppe.scheduler.replication.consul;

import static dev.steppe.scheduler.api.rights.AclCapability.READ_AGENT;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_KEY;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_NODES;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_SERVICE;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_SESSION;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.replication.replica.ReplicaMembershipHeartbeat;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Describes an agent and the schedulers as Consul does, and names the routes of Consul's that Steppe lacks. */
@RestController
@RequestMapping(ConsulRequest.ROUTES)
final class ConsulStatusController {
    /** The release of Consul whose API is served. */
    private static final String API_VERSION = "1.7.3";

    private final StateReplica replica;
    private final ReplicaMembershipHeartbeat membership;

    ConsulStatusController(StateReplica replica, ReplicaMembershipHeartbeat membership) {
        this.replica = replica;
        this.membership = membership;
    }

    @GetMapping("/status/leader")
    String leader() {
        return replica.leader().orElse("");
    }

    @GetMapping("/status/peers")
    List<String> peers() {
        return membership.addresses();
    }

    /** Clients read this to learn their node and datacenter, so any right to what they then ask for is enough. */
    @GetMapping("/agent/self")
    Map<String, Object> self(ConsulRequest call) {
        if (Stream.of(READ_AGENT, READ_NODES, READ_JOB, READ_SERVICE, READ_KEY, READ_SESSION)
                .noneMatch(call.rights()::hasAnywhere)) {
            throw CallerPermissions.denied("agent:read, or a right to some key, service or session");
        }
        Node node = call.node();
        Map<String, Object> config = Map.of(
                "Datacenter", node.datacenter(),
                "NodeName", node.name(),
                "NodeID", node.id(),
                "Server", false,
                "Version", API_VERSION);
        Map<String, Object> member = Map.of(
                "Name", node.name(),
                "Addr", node.attributes().getOrDefault("unique.network.ip-address", ""),
                "Status", 1,
                "Tags", Map.of("role", "node", "dc", node.datacenter(), "id", node.id(), "build", API_VERSION));
        return Map.of(
                "Config", config, "Member", member, "Meta", call.rights().has(READ_NODES) ? node.meta() : Map.of());
    }

    @RequestMapping("/**")
    @SuppressWarnings("DoNotCallSuggester") // only Spring calls it
    void unsupported(HttpServletRequest request) {
        throw new Refusal(
                Refusal.Kind.UNSUPPORTED,
                "%s %s is not supported: Steppe serves Consul's catalogue, health, key-value store and sessions"
                        .formatted(request.getMethod(), Problems.quote(ConsulRequest.publicPath(request))));
    }
}
