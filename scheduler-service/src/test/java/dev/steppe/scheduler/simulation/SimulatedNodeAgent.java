package dev.steppe.scheduler.simulation;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeRegistration.Inventory;
import dev.steppe.model.protocol.NodeRegistration.Purpose;
import dev.steppe.scheduler.fleet.agent.AgentAllocationAssignmentViews;
import dev.steppe.scheduler.fleet.agent.ApplyAllocationReportsCommand;
import dev.steppe.scheduler.fleet.agent.RegisterNodeCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * Stands in for one node's agent. As in the real one, heartbeats, the watch and reports are separate calls that come in
 * any order, and it knows only what it was assigned.
 */
public final class SimulatedNodeAgent {
    private final Map<String, SimulatedAllocation> tasks = new TreeMap<>();
    /** Tasks that the scheduler has forgotten. They go once they have exited. */
    private final Set<String> forgotten = new HashSet<>();

    private final Set<String> unreleased = new TreeSet<>();
    private final SimulatedCluster cluster;
    private final Supplier<Duration> exitTimes;
    private Node node;
    private long incarnation;
    private long watchedIndex;
    private boolean watching;
    private boolean connected = true;
    private boolean cured;
    private Instant lastContact;
    private Instant awayUntil = Instant.MIN;

    SimulatedNodeAgent(SimulatedCluster cluster, Node node, Supplier<Duration> exitTimes) {
        this.cluster = cluster;
        this.node = node;
        this.exitTimes = exitTimes;
        this.incarnation = cluster.incarnation();
        this.lastContact = cluster.now();
    }

    public String nodeId() {
        return node.id();
    }

    /** Cut off, it neither hears nor is heard, but its tasks go on. */
    public void connected(boolean reachable) {
        connected = reachable;
    }

    /** It takes this long to find the schedulers again. */
    void awayFor(Duration time) {
        awayUntil = cluster.now().plus(time);
    }

    /** Whether it follows the cluster's present incarnation, and can be heard. */
    boolean inTouch() {
        return reachable() && watching && incarnation == cluster.incarnation();
    }

    /** From now on no task crashes by itself. */
    void cure() {
        cured = true;
    }

    public void crash(String allocationId) {
        task(allocationId).ifPresent(SimulatedAllocation::crash);
    }

    Collection<SimulatedAllocation> tasks() {
        return tasks.values();
    }

    Optional<SimulatedAllocation> task(String allocationId) {
        return Optional.ofNullable(tasks.get(allocationId));
    }

    /** Whether anything here will change with time alone. */
    boolean busy() {
        return !inTouch() || tasks.values().stream().anyMatch(SimulatedAllocation::busy);
    }

    /** Registers with a new fingerprint, or at its next heartbeat if it is cut off. */
    void join(Node fingerprint) {
        node = fingerprint;
        watching = false;
        heartbeat();
    }

    void heartbeat() {
        if (!reachable()) {
            return;
        }
        lastContact = cluster.now();
        if (incarnation != cluster.incarnation()) {
            tasks.values().forEach(SimulatedAllocation::disown);
            register(
                    Purpose.REJOIN,
                    tasks.values().stream().map(SimulatedAllocation::assignment).toList());
        } else if (!watching || !cluster.hear(nodeId())) {
            register(Purpose.JOIN, List.of());
        }
    }

    /** Takes what the scheduler has changed, and does what is due. */
    void run() {
        Instant now = cluster.now();
        if (inTouch()) {
            watch(cluster.state(), now);
        } else {
            stopWhatMayNotRunCutOff(now);
        }
        // What is stopping goes first, so that its successor need not wait for another turn.
        for (boolean stopping : new boolean[] {true, false}) {
            for (SimulatedAllocation task : tasks.values()) {
                if (!task.ended()
                        && task.ending() == stopping
                        && task.advance(now, cured, () -> cluster.volumes().mount(nodeId(), task, inTouch()))) {
                    cluster.oneCopy().started(this, task);
                    cluster.volumes().checkWriters();
                }
            }
        }
        tasks.forEach((id, task) -> {
            if (task.ended() && !cluster.volumes().release(nodeId(), id, reachable())) {
                unreleased.add(id);
            }
        });
        unreleased.removeIf(id -> cluster.volumes().release(nodeId(), id, reachable()));
        if (forgotten.removeIf(id -> task(id).orElseThrow().ended() && tasks.remove(id) != null)) {
            watchedIndex = 0; // The real watch also answers, and is compared again, when its wait runs out.
        }
    }

    /** Sends what has changed since the last call. */
    void report() {
        if (!reachable() || !cluster.inSession(nodeId())) {
            return;
        }
        Map<String, AllocationReport> reports = new TreeMap<>();
        tasks.forEach((id, task) -> task.takeReport().ifPresent(report -> reports.put(id, report)));
        if (!reports.isEmpty()) {
            cluster.hearReport(nodeId());
            cluster.submit(new ApplyAllocationReportsCommand(reports));
        }
    }

    private boolean reachable() {
        return connected && !cluster.now().isBefore(awayUntil);
    }

    private void register(Purpose purpose, List<Assignment> held) {
        Map<String, AllocationReport> reports = new TreeMap<>();
        tasks.forEach((id, task) -> reports.put(id, task.report()));
        Inventory inventory = new Inventory(
                purpose,
                String.valueOf(incarnation),
                watchedIndex,
                reports,
                cluster.volumes().grantsOf(nodeId()));
        incarnation = cluster.incarnation();
        watching = true;
        watchedIndex = 0;
        cluster.submit(new RegisterNodeCommand(new NodeRegistration(node, "secret", held, inventory)));
        cluster.hear(nodeId());
        tasks.values().forEach(SimulatedAllocation::reportAgain);
    }

    private void watch(ClusterState state, Instant now) {
        Collection<Allocation> rows = state.allocations().onNode(nodeId());
        if (!rows.isEmpty() && state.allocations().usageOf(nodeId()).assignedIndex() <= watchedIndex) {
            return;
        }
        watchedIndex = state.index();
        Map<String, Long> wanted = AgentAllocationAssignmentViews.indexes(state, nodeId());
        tasks.forEach((id, task) -> {
            Long newest = wanted.get(id);
            long held = task.assignment().allocModifyIndex();
            if (newest == null) {
                task.update(task.assignment().withDesiredStatus(DesiredStatus.STOP), now);
                forgotten.add(id);
            } else if (newest > held) {
                task.update(
                        AgentAllocationAssignmentViews.of(
                                state, state.allocations().require(id)),
                        now);
            }
        });
        for (Allocation row : rows) {
            if (!row.status().ended() && !tasks.containsKey(row.id()) && wanted.containsKey(row.id())) {
                Assignment arrival = AgentAllocationAssignmentViews.of(state, row);
                List<SimulatedAllocation> predecessors = tasks.values().stream()
                        .filter(earlier -> waitsFor(arrival, earlier.assignment()))
                        .toList();
                tasks.put(row.id(), new SimulatedAllocation(arrival, predecessors, exitTimes.get(), now));
            }
        }
    }

    private static boolean waitsFor(Assignment arrival, Assignment earlier) {
        return arrival.replaces().contains(earlier.id())
                || (arrival.name().equals(earlier.name())
                        && (!arrival.canary() || arrival.job().type().runsOnEveryNode()))
                || arrival.grant().ports().stream()
                        .anyMatch(port -> earlier.grant().ports().stream().anyMatch(it -> it.value() == port.value()));
    }

    private void stopWhatMayNotRunCutOff(Instant now) {
        for (SimulatedAllocation task : tasks.values()) {
            Duration limit = task.assignment().group().stopOnClientAfter();
            if (limit != null && now.isAfter(lastContact.plus(limit))) {
                task.stop(ClientStatus.LOST, now);
            }
        }
    }
}
