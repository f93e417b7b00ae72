package dev.steppe.scheduler.fleet.agent;

import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeAllocations;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeRegistration.Inventory;
import dev.steppe.model.protocol.NodeRegistration.Purpose;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.Pull;
import dev.steppe.model.protocol.Reports;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.BlockingQueryNotifier;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/**
 * The scheduler's side of the agent protocol. Agents make every call: they {@link #register}, send a {@link #heartbeat}
 * on an interval, {@link #watch} for changes to their node's allocations, {@link #pull} the changed ones, and
 * {@link #report} their status. This is how a committed plan, such as that of a scale, reaches a node.
 *
 * <p>Each call runs on its own virtual thread, and the controller has no mutable state. Any replica serves watches and
 * pulls from its own state, and a follower gathers heartbeats; the other calls are the leader's. {@code InternalRouteRoleGuard} has already checked the
 * caller: registering takes the join token, and every other route is open only to the node that it names.
 *
 * <p>Sessions and watch replies carry the cluster's incarnation and index, so an agent can tell a restored or stale
 * state from an instruction to stop its tasks. A heartbeat never makes a node ready: a node that was down or
 * disconnected gets 404 and must register again, which commits its status together with its reports.
 */
@RestController
final class AgentProtocolController {
    private static final Logger log = LoggerFactory.getLogger(AgentProtocolController.class);
    private static final Duration CATCH_UP_LIMIT = Duration.ofSeconds(5);

    private final StateReplica replica;
    private final StateCommandSubmitter commands;
    private final HeartbeatWatcher heartbeats;
    private final HeartbeatBatcher gatherer;
    private final AllocationReportBatcher batcher;
    private final BlockingQueryNotifier notifier;
    private final InstantSource clock;
    private final SchedulerCallLatencyMetrics timers;
    private final String clusterSecret;

    AgentProtocolController(
            StateReplica replica,
            StateCommandSubmitter commands,
            HeartbeatWatcher heartbeats,
            HeartbeatBatcher gatherer,
            AllocationReportBatcher batcher,
            BlockingQueryNotifier notifier,
            InstantSource clock,
            SchedulerCallLatencyMetrics timers,
            SecretSettings secrets) {
        this.replica = replica;
        this.commands = commands;
        this.heartbeats = heartbeats;
        this.gatherer = gatherer;
        this.batcher = batcher;
        this.notifier = notifier;
        this.clock = clock;
        this.timers = timers;
        this.clusterSecret = secrets.requireClusterSecret();
    }

    /** Adds or updates the agent's node. If the agent must rejoin first, nothing changes and the session is empty. */
    @PostMapping("/internal/v1/node/register")
    NodeSession register(@RequestBody NodeRegistration registration) {
        return timers.timed("node.register", () -> {
            // The node must not become ready, or count as recovered, before its agent has sent the allocations that it
            // holds.
            if (mustRejoin(registration)) {
                return session(Duration.ZERO, "", "");
            }
            boolean wasRecovering = replica.state().nodeCredentials().recovering();
            Node node = commands.run(new RegisterNodeCommand(registration));
            if (!wasRecovering && replica.state().nodeCredentials().recovering()) {
                log.error(
                        "THE CLUSTER'S STATE IS LOST: node {} knows a later or another state. Running tasks are left as they are. Restore a backup with `steppe snapshot restore`, or run the job files again",
                        node.id());
            }
            return renewSession(node.id());
        });
    }

    @PostMapping("/internal/v1/node/{id}/heartbeat")
    NodeSession heartbeat(@PathVariable String id) {
        return timers.timed(
                "node.heartbeat",
                () -> (replica.leads() ? renewIfInSession(id) : gatherer.renew(id))
                        .orElseThrow(AgentProtocolController::sessionEnded));
    }

    @PostMapping(HeartbeatBatcher.ROUTE)
    HeartbeatBatcher.Sessions heartbeats(@RequestBody HeartbeatBatcher.Heartbeats batch) {
        heartbeats.recordBatch(batch.follower(), clock.instant());
        Map<String, NodeSession> sessions = new HashMap<>();
        batch.nodeIds().forEach(id -> renewIfInSession(id).ifPresent(session -> sessions.put(id, session)));
        return new HeartbeatBatcher.Sessions(sessions);
    }

    /** Blocks until the scheduler changes the node's allocations after {@code ?index=}, then lists their indexes. */
    @GetMapping("/internal/v1/node/{id}/watch")
    NodeAllocations watch(@PathVariable String id, ApiRequest query) {
        long seenIndex = query.number("index");
        String incarnation = replica.incarnation();
        boolean hadAllocations = !replica.state().allocations().onNode(id).isEmpty();
        ClusterState state = notifier.await(
                replica::state,
                List.of(AllocationTable.scopeOfNode(id)),
                latest -> seenIndex == 0
                        || latest.allocations().usageOf(id).assignedIndex() > seenIndex
                        || (hadAllocations && latest.allocations().onNode(id).isEmpty())
                        || !incarnation.equals(replica.incarnation())
                        || (latest.index() < seenIndex && replica.leads()),
                query.waitTimeout());
        // The incarnation is read after the state, so a restored state is never labelled with the old incarnation.
        return new NodeAllocations(
                replica.incarnation(),
                state.index(),
                AgentAllocationAssignmentViews.indexes(state, id),
                state.featureVersion());
    }

    /** Returns the named allocations in full, once this replica has reached the index of the agent's watch. */
    @PostMapping("/internal/v1/node/{id}/pull")
    Pull.Reply pull(@PathVariable String id, @RequestBody Pull pull) {
        return timers.timed(
                "node.pull",
                () -> new Pull.Reply(AgentAllocationAssignmentViews.pull(
                        replica.await(pull.minIndex(), CATCH_UP_LIMIT), id, pull.ids())));
    }

    /** Commits the agent's reports, batched with those of other agents. A report also counts as a heartbeat. */
    @PostMapping("/internal/v1/node/{id}/report")
    Reports.Reply report(@PathVariable String id, @RequestBody Reports reports) {
        if (!isInSession(id)) {
            throw sessionEnded();
        }
        heartbeats.recordReport(id, clock.instant());
        return timers.timed(
                "node.report",
                () -> new Reports.Reply(
                        StateCommandSubmitter.await(batcher.add(replica.state(), id, reports.allocations()))));
    }

    /** After a rollback the index may already have passed this agent's, but another agent has then revealed the loss. */
    private boolean mustRejoin(NodeRegistration registration) {
        Inventory inventory = registration.inventory();
        return inventory != null
                && registration.node() != null
                && inventory.purpose() == Purpose.JOIN
                && !inventory.incarnation().isEmpty()
                && (!inventory.incarnation().equals(replica.incarnation())
                        || inventory.index() > replica.state().index()
                        || replica.state()
                                .nodeCredentials()
                                .isAwaited(registration.node().id()));
    }

    private Optional<NodeSession> renewIfInSession(String id) {
        return isInSession(id) ? Optional.of(renewSession(id)) : Optional.empty();
    }

    /** A node that is not ready, or is awaited after a restore, must register again. */
    private boolean isInSession(String id) {
        ClusterState state = replica.state();
        return state.nodes()
                        .find(id)
                        .filter(node -> node.status() == NodeStatus.READY)
                        .isPresent()
                && !state.nodeCredentials().isAwaited(id);
    }

    private static Refusal sessionEnded() {
        return new Refusal(Refusal.Kind.NOT_FOUND, "the node's session has ended, so it must register again");
    }

    private NodeSession renewSession(String id) {
        return session(
                heartbeats.recordHeartbeat(id, clock.instant()),
                AgentTicketSigner.forNode(clusterSecret, id).nodeKey(),
                replica.state()
                        .nodes()
                        .find(id)
                        .map(node -> Json.name(node.effectiveEligibility()))
                        .orElse(""));
    }

    private NodeSession session(Duration interval, String ticketKey, String eligibility) {
        return new NodeSession(
                replica.incarnation(),
                replica.state().index(),
                replica.region(),
                interval,
                ticketKey,
                replica.state().featureVersion(),
                eligibility,
                heartbeats.needsFollowers());
    }
}
