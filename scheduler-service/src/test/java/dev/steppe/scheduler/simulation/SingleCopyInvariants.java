package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Work runs once. These rules are judged by what the model agents really run, which after a disconnection or a restore is
 * not what the scheduler's rows say.
 */
final class SingleCopyInvariants implements CommitListener {
    private static final Duration WAY_BACK = Duration.ofSeconds(10);

    private final SimulatedCluster cluster;
    /** Allocations that were placed as canaries, even if they have since been promoted. */
    private final Set<String> canaries = new HashSet<>();
    /** Pairs of which one was placed while the other's node was silent, or to take over from it by a surge. */
    private final Set<Set<String>> standIns = new HashSet<>();

    /** Allocations that were marked as lost or whose node was purged, even if their rows have since been collected. */
    private final Set<String> lost = new HashSet<>();
    /** Allocations that were collected while the state lacked their job. Running that job again is a new start. */
    private final Set<String> collectedWithoutJob = new HashSet<>();

    /** Until then an agent that the state does not list may just be on its way back to a cluster that lost its journal. */
    private Instant comingUntil = Instant.MIN;

    SingleCopyInvariants(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    /** A task, and where it is. */
    private record Copy(SimulatedNodeAgent agent, SimulatedAllocation task) {
        String id() {
            return task.assignment().id();
        }

        Slot slot() {
            Assignment it = task.assignment();
            return Slot.of(it.job(), it.group().name(), it.index(), agent.nodeId());
        }

        @Override
        public String toString() {
            return task + " on " + agent.nodeId();
        }
    }

    /** An index of a group or, for a job that runs on every node, a node. */
    private record Slot(JobKey job, String group, int index, String nodeId) {
        static Slot of(Job job, String group, int index, String nodeId) {
            return new Slot(job.key(), group, index, job.type().runsOnEveryNode() ? nodeId : "");
        }
    }

    @Override
    public void committed(StateCommit commit) {
        if (commit.edits(NodeTable.TABLE).stream().anyMatch(edit -> edit.after() == null)) {
            comingUntil = Instant.MIN;
        } else if (commit.touches(NodeTable.TABLE)
                && commit.before().nodes().all().isEmpty()
                && commit.edits(AllocationTable.TABLE).stream().anyMatch(edit -> edit.before() == null)) {
            comingUntil = commit.time().plus(WAY_BACK);
        }
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation row = edit.after();
            if (edit.before() == null && row != null && !cluster.ran(row)) {
                checkNotFinished(commit.after(), row);
                notePlacement(commit.after(), row);
            } else if (row == null
                    && commit.after().jobs().stored(edit.latest().job()).isEmpty()) {
                collectedWithoutJob.add(edit.key());
            } else if (row == null
                    ? commit.after().nodes().find(edit.latest().nodeId()).isEmpty()
                    : row.status() == ClientStatus.LOST) {
                lost.add(edit.key());
            } else if (row != null && edit.before() != null && edit.before().waiting() && !row.waiting()) {
                // Its predecessor's node may have been purged, which tells the scheduler that nothing runs there.
                notePlacement(commit.after(), row);
            }
        }
    }

    void restored() {
        comingUntil = Instant.MIN;
    }

    /** A slot has two processes only if one is a canary, or if they are on two nodes and one was out of reach or surges. */
    void started(SimulatedNodeAgent agent, SimulatedAllocation task) {
        if (cluster.state().featureVersion() < 2) {
            return; // No replacement waits yet.
        }
        Copy started = new Copy(agent, task);
        Slot slot = started.slot();
        copies(it -> it != task && it.runs())
                .filter(other -> other.slot().equals(slot))
                .filter(other -> !canaries.contains(started.id()) && !canaries.contains(other.id()))
                .forEach(other -> {
                    List<Copy> both = List.of(started, other);
                    require(other.agent() != agent, "a slot has two live tasks on one node", both);
                    require(
                            standIns.contains(Set.of(started.id(), other.id())) || givenUp(started) || givenUp(other),
                            "a slot has two live tasks",
                            both);
                });
    }

    /** At a quiet moment a node that is in touch runs what the scheduler lists for it, and no slot has a second copy. */
    void checkAtRest(Predicate<JobKey> atRest) {
        ClusterState state = cluster.state();
        Map<List<Object>, Copy> holders = new HashMap<>();
        copies(it -> !it.ending())
                .filter(it ->
                        it.agent().inTouch() && cluster.inSession(it.agent().nodeId()))
                .forEach(copy -> {
                    require(wanted(copy), "a task runs that the scheduler does not list", copy);
                    if (atRest.test(copy.slot().job())
                            && !MoveInvariants.isSpare(
                                    state, state.allocations().require(copy.id()))) {
                        Copy other = holders.put(
                                List.of(copy.slot(), copy.task().assignment().canary()), copy);
                        require(other == null, "a slot keeps two live tasks", Arrays.asList(copy, other));
                    }
                });
        state.jobs().all().stream()
                .filter(job -> job.type().runsToCompletion())
                .forEach(job -> checkCompleted(state, job));
    }

    private void notePlacement(ClusterState state, Allocation placed) {
        if (placed.canary() && !state.releases().specOf(placed).type().runsOnEveryNode()) {
            canaries.add(placed.id());
        }
        if (MoveInvariants.isSpare(state, placed)) {
            standIns.add(Set.of(placed.id(), placed.lineage().previousId()));
        }
        for (Allocation other : state.allocations().ofJob(placed.job())) {
            // A loss is noted now, since a restore may bring the row back before the agent starts what it already has.
            boolean givenUp = isSilent(other.nodeId()) || other.status() == ClientStatus.LOST;
            if (other.index() == placed.index() && !other.id().equals(placed.id()) && givenUp) {
                standIns.add(Set.of(placed.id(), other.id()));
            }
        }
        copies(it -> !it.ended() && it.assignment().name().equals(placed.name()))
                .filter(other -> !other.id().equals(placed.id())
                        && isSilent(other.agent().nodeId()))
                .forEach(other -> standIns.add(Set.of(placed.id(), other.id())));
    }

    /** Its node has been silent for so long that the scheduler no longer counts on it. */
    private boolean givenUp(Copy copy) {
        return isSilent(copy.agent().nodeId())
                || cluster.state()
                        .allocations()
                        .find(copy.id())
                        .map(row -> row.status() == ClientStatus.LOST)
                        .orElseGet(
                                () -> lost.contains(copy.id()) || copy.agent().inTouch());
    }

    private boolean isSilent(String nodeId) {
        return cluster.state()
                .nodes()
                .find(nodeId)
                .map(node -> node.status() != NodeStatus.READY)
                .orElseGet(() -> !cluster.now().isBefore(comingUntil));
    }

    private static boolean isReady(ClusterState state, String nodeId) {
        return state.nodes()
                .find(nodeId)
                .filter(node -> node.status() == NodeStatus.READY)
                .isPresent();
    }

    /** An agent that has been heard from could have told that the work was done. */
    private void checkNotFinished(ClusterState state, Allocation placed) {
        Job spec = state.releases().specOf(placed);
        if (!spec.type().runsToCompletion()) {
            return;
        }
        Slot slot = Slot.of(spec, placed.group(), placed.index(), placed.nodeId());
        copies(it -> it.finished() && it.assignment().release() == placed.release())
                .filter(done -> done.slot().equals(slot) && !collectedWithoutJob.contains(done.id()))
                // Work that was given up as lost may finish between its agent's last report and the order to stop.
                .filter(done -> !(lost.contains(done.id()) && done.task().finishedSinceRegistering()))
                // After a wipe, indexes begin again, and so do the numbers of releases.
                .filter(done -> done.task()
                        .assignment()
                        .group()
                        .tasks()
                        .equals(state.releases().groupOf(placed).tasks()))
                .forEach(done -> require(
                        !done.agent().inTouch() || !isReady(state, done.agent().nodeId()),
                        "finished batch work runs again",
                        List.of(done, placed)));
    }

    private void checkCompleted(ClusterState state, StoredJob job) {
        state.summaries().require(job.key()).summary().forEach((group, counts) -> {
            long most = state.allocations().ofJob(job.key()).stream()
                    .filter(it -> it.group().equals(group) && it.status() == ClientStatus.COMPLETE)
                    .filter(it -> !cutShortByADrain(it))
                    .count();
            require(counts.complete() <= most, "force-drained batch work is counted as complete", job.key());
        });
    }

    private boolean cutShortByADrain(Allocation row) {
        return row.transition().migrate()
                && cluster.agent(row.nodeId())
                        .task(row.id())
                        .filter(it -> !it.finished())
                        .isPresent();
    }

    private boolean wanted(Copy copy) {
        return cluster.state()
                .allocations()
                .find(copy.id())
                .filter(CommitInvariants::holdsItsName)
                .isPresent();
    }

    private Stream<Copy> copies(Predicate<SimulatedAllocation> which) {
        List<Copy> copies = new ArrayList<>();
        for (SimulatedNodeAgent agent : cluster.agents()) {
            for (SimulatedAllocation task : agent.tasks()) {
                if (which.test(task)) {
                    copies.add(new Copy(agent, task));
                }
            }
        }
        return copies.stream();
    }
}
