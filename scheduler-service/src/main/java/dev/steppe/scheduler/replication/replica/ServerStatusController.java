package dev.steppe.scheduler.replication.replica;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.kit.guard.AclMode;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Describes the cluster's schedulers, in the words that Nomad's clients use for servers. */
@RestController
class ServerStatusController {
    /** Clients compare this with the release that brought each feature, so it is the API's version and not Steppe's. */
    static final String API_VERSION = "1.6.3";

    /** Schedulers belong to a region and to no datacenter, but clients expect one. */
    private static final String DATACENTER = "dc1";

    @JsonTypeName("StatusControllerServer")
    record Server(String name, String addr, int port, String status, Map<String, String> tags) {}

    @JsonTypeName("StatusControllerServers")
    record Servers(List<Server> members, String serverName, String serverRegion, String serverDc) {}

    private final PublishedReplicaState replica;
    private final ReplicaMembershipHeartbeat membership;
    private final AclMode acl;
    private final RedundancyMonitor redundancy;

    ServerStatusController(
            PublishedReplicaState replica,
            ReplicaMembershipHeartbeat membership,
            AclMode acl,
            RedundancyMonitor redundancy) {
        this.redundancy = redundancy;
        this.acl = acl;
        this.replica = replica;
        this.membership = membership;
    }

    /** The index is that of the newest commit, so a client can follow the event stream from now on. */
    @GetMapping("/v1/status/leader")
    String leader(ApiRequest query) {
        query.setWriteIndex(replica.state().index());
        return leader();
    }

    private String leader() {
        return replica.leader().orElse("");
    }

    @GetMapping("/v1/status/peers")
    List<String> peers() {
        return membership.addresses();
    }

    @GetMapping("/v1/agent/members")
    Servers members() {
        return new Servers(
                peers().stream().map(this::describe).toList(), name(replica.address()), replica.region(), DATACENTER);
    }

    @GetMapping("/v1/agent/self")
    Map<String, Object> self() {
        Map<String, Object> config = Map.of(
                "Region", replica.region(),
                "Datacenter", DATACENTER,
                "NodeName", name(replica.address()),
                "Server", Map.of("Enabled", true),
                "Client", Map.of("Enabled", false),
                "ACL", Map.of("Enabled", acl.on()),
                "Version", Map.of("Version", API_VERSION));
        Map<String, String> role =
                Map.of("server", "true", "leader", String.valueOf(replica.leads()), "leader_addr", leader());
        Map<String, String> journal = Map.of(
                "index", String.valueOf(replica.state().index()),
                "sequence", String.valueOf(replica.checkpoint().position().sequence()),
                "incarnation", replica.incarnation(),
                "read_only", String.valueOf(replica.isStranded()));
        return Map.of(
                "config",
                config,
                "member",
                describe(replica.address()),
                "stats",
                Map.of("nomad", role, "journal", journal));
    }

    @GetMapping("/v1/agent/health")
    ResponseEntity<Map<String, Object>> health() {
        boolean ok = replica.leader().isPresent()
                && replica.leads() == replica.serves()
                && replica.isLoaded()
                && !replica.isStranded();
        String message = ok
                ? warning().or(redundancy::warning).orElse("ok")
                : replica.trouble().isEmpty() ? "No cluster leader" : replica.trouble();
        return ResponseEntity.status(ok ? HttpStatus.OK : HttpStatus.INTERNAL_SERVER_ERROR)
                .body(Map.of("server", Map.of("ok", ok, "message", message)));
    }

    /**
     * A warning does not fail the health check, since a scheduler that is taken out of service cannot be sent the
     * backup.
     */
    private Optional<String> warning() {
        ClusterState state = replica.state();
        long lostJobs = PostRestoreRecovery.lostJobs(state).count();
        if (lostJobs > 0) {
            return Optional.of(
                    "the cluster's state was restored or lost, and lacks %d jobs that still run; restore a backup that has them, run their files again, or stop them"
                            .formatted(lostJobs));
        }
        return PostRestoreRecovery.describe(state, false)
                .or(() -> Optional.of("the cluster's state was lost, and it has started again empty; restore a backup")
                        .filter(_ ->
                                replica.hasStartedOver() && state.jobs().all().isEmpty()));
    }

    private Server describe(String address) {
        URI uri = URI.create("http://" + address);
        Map<String, String> tags = Map.of(
                "role",
                "nomad",
                "region",
                replica.region(),
                "dc",
                DATACENTER,
                "build",
                API_VERSION,
                "rpc_addr",
                uri.getHost(),
                "port",
                String.valueOf(uri.getPort()));
        return new Server(name(address) + "." + replica.region(), uri.getHost(), uri.getPort(), "alive", tags);
    }

    static String name(String address) {
        return address.replaceAll("[^\\p{Alnum}]+", "-");
    }
}
