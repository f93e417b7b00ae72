package dev.steppe.scheduler.node;

import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.kit.trust.Tickets;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeAllocations;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.Pull;
import dev.steppe.model.protocol.Reports;
import dev.steppe.scheduler.api.Calls;
import dev.steppe.scheduler.api.Query;
import dev.steppe.scheduler.api.Wakeups;
import dev.steppe.scheduler.state.Allocations;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.writer.Commands;
import dev.steppe.scheduler.writer.Replica;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The routes that agents call. Each is open only to the node that it names. */
@RestController
final class AgentController {
    private static final Duration CATCH_UP_LIMIT = Duration.ofSeconds(5);

    private final Replica replica;
    private final Commands commands;
    private final Heartbeats heartbeats;
    private final ReportBatcher batcher;
    private final Wakeups wakeups;
    private final InstantSource clock;
    private final Calls calls;
    private final String clusterSecret;

    AgentController(
            Replica replica,
            Commands commands,
            Heartbeats heartbeats,
            ReportBatcher batcher,
            Wakeups wakeups,
            InstantSource clock,
            Calls calls,
            SecretSettings secrets) {
        this.replica = replica;
        this.commands = commands;
        this.heartbeats = heartbeats;
        this.batcher = batcher;
        this.wakeups = wakeups;
        this.clock = clock;
        this.calls = calls;
        this.clusterSecret = secrets.requireClusterSecret();
    }

    @PostMapping("/internal/v1/node/register")
    NodeSession register(@RequestBody NodeRegistration registration) {
        return calls.timed(
                "node.register",
                () -> alive(commands.run(new RegisterNode(registration)).id()));
    }

    @PostMapping("/internal/v1/node/{id}/heartbeat")
    NodeSession heartbeat(@PathVariable String id) {
        return calls.timed("node.heartbeat", () -> alive(id));
    }

    @GetMapping("/internal/v1/node/{id}/watch")
    NodeAllocations watch(@PathVariable String id, Query query) {
        long seen = query.number("index");
        String incarnation = replica.incarnation();
        boolean hadAny = !replica.state().allocations().onNode(id).isEmpty();
        State state = wakeups.await(
                replica::state,
                List.of(Allocations.scopeOfNode(id)),
                it -> seen == 0
                        || it.allocations().load(id).assignedIndex() > seen
                        || (hadAny && it.allocations().onNode(id).isEmpty())
                        || !incarnation.equals(replica.incarnation())
                        || (it.index() < seen && replica.leads()),
                query.patience());
        // An agent must never take a restored state for one of the incarnation that it knows.
        return new NodeAllocations(replica.incarnation(), state.index(), Assignments.indexes(state, id));
    }

    @PostMapping("/internal/v1/node/{id}/pull")
    Pull.Reply pull(@PathVariable String id, @RequestBody Pull pull) {
        return calls.timed(
                "node.pull",
                () -> new Pull.Reply(Assignments.pull(replica.await(pull.minIndex(), CATCH_UP_LIMIT), id, pull.ids())));
    }

    @PostMapping("/internal/v1/node/{id}/report")
    Reports.Reply report(@PathVariable String id, @RequestBody Reports reports) {
        // Or an allocation that reports back would at once be taken for unknown again, until the next heartbeat.
        alive(id);
        return calls.timed(
                "node.report",
                () -> new Reports.Reply(Commands.await(batcher.add(replica.state(), id, reports.allocations()))));
    }

    private NodeSession alive(String id) {
        Duration interval = heartbeats.beat(id, clock.instant());
        if (replica.state().nodes().require(id).status() != NodeStatus.READY) {
            commands.run(new SetNodeStatus(id, false));
        }
        String ticketKey = Tickets.forNode(clusterSecret, id).nodeKey();
        return new NodeSession(replica.incarnation(), replica.state().index(), replica.region(), interval, ticketKey);
    }
}
