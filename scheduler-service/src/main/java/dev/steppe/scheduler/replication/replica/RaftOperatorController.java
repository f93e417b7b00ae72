package dev.steppe.scheduler.replication.replica;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.VotingGroup;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

/** Nomad's Raft and autopilot routes. Monitors call the two reads, so those answer on every kind of journal. */
@RestController
final class RaftOperatorController {
    record RaftServer(String id, String node, String address, boolean leader, boolean voter, String raftProtocol) {}

    record RaftConfiguration(List<RaftServer> servers, long index) {}

    record AutopilotServer(
            String id,
            String name,
            String address,
            String serfStatus,
            String version,
            boolean leader,
            String lastContact,
            long lastTerm,
            long lastIndex,
            boolean healthy,
            boolean voter,
            Instant stableSince) {}

    record AutopilotHealth(boolean healthy, int failureTolerance, List<AutopilotServer> servers) {}

    record TransferredLeadership(String leader) {}

    private final PublishedReplicaState replica;
    private final ServerHealthReporter reporter;

    RaftOperatorController(PublishedReplicaState replica, ServerHealthReporter reporter) {
        this.replica = replica;
        this.reporter = reporter;
    }

    @GetMapping("/v1/operator/raft/configuration")
    RaftConfiguration configuration() {
        return new RaftConfiguration(
                reporter.report().servers().stream()
                        .map(server ->
                                new RaftServer(server.id(), name(server), server.address(), leads(server), true, "3"))
                        .toList(),
                reporter.group().map(VotingGroup::configurationIndex).orElse(0L));
    }

    /** Nomad answers 429, with the same body, while any server is unhealthy. */
    @GetMapping("/v1/operator/autopilot/health")
    ResponseEntity<AutopilotHealth> health() {
        ServerHealthReporter.Report report = reporter.report();
        List<AutopilotServer> servers = report.servers().stream()
                .map(server -> new AutopilotServer(
                        server.id(),
                        name(server),
                        server.address(),
                        server.healthy() ? "alive" : "failed",
                        ServerStatusController.API_VERSION,
                        leads(server),
                        Durations.format(server.lastContact().truncatedTo(ChronoUnit.MILLIS)),
                        server.lastTerm(),
                        server.lastIndex(),
                        server.healthy(),
                        true,
                        server.stableSince()))
                .toList();
        return ResponseEntity.status(report.healthy() ? HttpStatus.OK : HttpStatus.TOO_MANY_REQUESTS)
                .body(new AutopilotHealth(report.healthy(), report.failureTolerance(), servers));
    }

    @DeleteMapping("/v1/operator/raft/peer")
    void removePeer(ApiRequest query) {
        String id = selected(query)
                .orElseThrow(() -> Refusal.invalid("name the server to remove, with either id or address"));
        try {
            group().remove(id);
        } catch (JournalException e) {
            throw refusal(e);
        }
    }

    @RequestMapping(
            path = "/v1/steppe/raft/transfer-leadership",
            method = {RequestMethod.PUT, RequestMethod.POST})
    TransferredLeadership transferLeadership(ApiRequest query) {
        try {
            return new TransferredLeadership(
                    group().transferLeadership(selected(query).orElse(null)));
        } catch (JournalException e) {
            throw refusal(e);
        }
    }

    /** An address is the scheduler's, as these routes show it, or the public one that {@code --peers} takes. */
    private Optional<String> selected(ApiRequest query) {
        List<VotingGroup.Voter> voters = group().voters();
        String id = query.text("id");
        String address = query.text("address");
        if (id.isEmpty() && address.isEmpty()) {
            return Optional.empty();
        } else if (!id.isEmpty() && !address.isEmpty()) {
            throw Refusal.invalid("give either id or address, not both");
        }
        return Optional.of(voters.stream()
                .filter(voter -> voter.id().equals(id)
                        || voter.address().equals(address)
                        || ServerPorts.publicAddressOf(voter.address()).equals(address))
                .findFirst()
                .orElseThrow(() -> Refusal.notFound("Raft peer", id + address))
                .id());
    }

    private VotingGroup group() {
        return reporter.group()
                .orElseThrow(
                        () -> Refusal.invalid(
                                "this cluster's journal does not use Raft; to remove a scheduler or move the leadership, stop that scheduler"));
    }

    private static Refusal refusal(JournalException failure) {
        return failure instanceof JournalException.Rejected
                ? Refusal.conflict("nothing was changed: " + failure.getMessage())
                : new Refusal(
                        Refusal.Kind.OUTCOME_UNKNOWN,
                        failure.getMessage() + "; `steppe operator raft list-peers` shows how things stand");
    }

    private boolean leads(VotingGroup.Voter server) {
        return replica.leader().equals(Optional.of(server.address()));
    }

    private String name(VotingGroup.Voter server) {
        return ServerStatusController.name(server.address()) + "." + replica.region();
    }
}
