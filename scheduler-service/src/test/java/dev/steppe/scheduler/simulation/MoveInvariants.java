package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.holdsItsName;
import static dev.steppe.scheduler.simulation.CommitInvariants.require;
import static java.util.Objects.requireNonNull;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.scheduler.fleet.rebalance.RebalancePlan;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveStatus;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What surges and rebalances promise. Like the other checks, these share no rule with the scheduler. */
final class MoveInvariants {
    private MoveInvariants() {}

    /** Whether the allocation runs beside an original that waits for it. Only then may a name be live twice. */
    static boolean isSpare(ClusterState state, Allocation it) {
        return state.allocations()
                .find(it.lineage().previousId())
                .filter(MoveInvariants::waits)
                .isPresent();
    }

    static void committed(StateCommit commit) {
        // Users stop allocations too, and nodes tell of stops that a restore has lost.
        boolean byAWatcher = commit.edits(EvaluationTable.TABLE).stream()
                .filter(edit -> edit.after() != null && !edit.latest().ended())
                .map(edit -> edit.latest().triggeredBy())
                .anyMatch(trigger -> trigger == Trigger.NODE_DRAIN || trigger == Trigger.REBALANCE);
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation before = edit.before();
            Allocation after = edit.latest();
            if (before == null && isSpare(commit.after(), after)) {
                checkSpare(commit.after(), after);
            } else if (before != null && !waits(before) && waits(after)) {
                checkPace(commit.after(), after, MoveInvariants::waits, "more than max_parallel surge at once");
            } else if (before != null
                    && byAWatcher
                    && !before.transition().migrate()
                    && after.transition().migrate()) {
                checkStop(commit, before);
            }
        }
        for (RowEdit<String, RebalanceMove> edit : commit.edits(RebalanceMove.TABLE)) {
            if (edit.after() != null && edit.latest().status() == MoveStatus.MOVING) {
                checkMove(commit.after(), commit.after().allocations().require(edit.key()));
            }
        }
    }

    /** @param state once the plan has been carried out, with nothing else going on */
    static void checkOutcome(ClusterState state, RebalancePlan plan) {
        Collection<RebalanceMove> moves = plan.moves().isEmpty()
                ? List.of()
                : state.rows(RebalanceMove.TABLE).all();
        if (!moves.stream().allMatch(it -> it.status() == MoveStatus.DONE)) {
            // A release that never becomes healthy cannot be moved, and the moves that counted on it may then lack
            // room.
            require(
                    moves.stream().anyMatch(it -> it.status() == MoveStatus.FAILED && isSick(state, it)),
                    "a move came to nothing in a quiet cluster",
                    moves);
            return;
        }
        for (String nodeId : plan.emptiedNodeIds()) {
            require(
                    state.allocations().onNode(nodeId).stream()
                            .noneMatch(it -> it.live()
                                    && !state.releases().specOf(it).type().runsOnEveryNode()),
                    "a node that was to be emptied has work",
                    nodeId);
        }
        if (plan.truncated() && !plan.moves().isEmpty()) {
            return; // It has said that it is not complete, and is run again.
        }
        List<RebalanceMove> more =
                RebalancePlan.of(state, plan.pack(), () -> false).moves();
        require(more.isEmpty(), "a second rebalance moves something", more);
        if (!plan.pack()) {
            state.jobs().all().stream()
                    // A job that waits runs only strays, and has no release that could replace one elsewhere.
                    .filter(job -> job.type() == JobType.SERVICE && !job.waiting())
                    .forEach(job -> checkSeparation(state, state.jobs().current(job), plan));
        }
    }

    /** The healed cluster has more empty nodes than any group has allocations, each in a rack of its own. */
    private static void checkSeparation(ClusterState state, Job job, RebalancePlan plan) {
        for (TaskGroup group : job.taskGroups()) {
            List<String> nodes = members(state, job.key(), group.name())
                    .filter(Allocation::live)
                    .map(Allocation::nodeId)
                    .toList();
            boolean free = group.affinities().isEmpty()
                    && group.tasks().getFirst().resources().deviceRequests().isEmpty()
                    && plan.leftAlone().stream()
                            .noneMatch(it -> it.job().key().equals(job.key())
                                    && it.group().name().equals(group.name()));
            require(
                    !free || Set.copyOf(nodes).size() == nodes.size(),
                    "a rebalance leaves siblings together beside empty nodes",
                    List.of(job.key(), nodes));
        }
    }

    private static void checkSpare(ClusterState state, Allocation spare) {
        Allocation original = state.allocations().require(spare.lineage().previousId());
        require(optedIn(state, original), "a group surges that did not ask to", spare);
        require(
                !spare.nodeId().equals(original.nodeId()),
                "a replacement is placed on the node that it is to leave",
                spare);
    }

    private static void checkStop(StateCommit commit, Allocation original) {
        ClusterState state = commit.before();
        DrainStrategy drain = state.nodes().require(original.nodeId()).drainStrategy();
        boolean overdue =
                drain != null && drain.forceDeadline() != null && !commit.time().isBefore(drain.forceDeadline());
        if (!overdue
                && optedIn(state, original)
                && original.status() == ClientStatus.RUNNING
                && !original.canary()
                && !isSpare(state, original)) {
            require(
                    members(state, original.job(), original.group())
                            .anyMatch(it -> it.lineage().previousId().equals(original.id())
                                    && holdsItsName(it)
                                    && it.health().filter(Health::healthy).isPresent()),
                    "an original stops before its replacement is healthy",
                    original);
        }
    }

    private static void checkMove(ClusterState state, Allocation moved) {
        require(
                state.releases().specOf(moved).type() == JobType.SERVICE,
                "a rebalance moves what is no service",
                moved);
        require(
                Rebalance.latest(state).orElseThrow().status() == Rebalance.RebalanceStatus.RUNNING,
                "a move begins after its rebalance has ended",
                moved);
        checkPace(
                state,
                moved,
                it -> it.live()
                        && (waits(it) || it.transition().migrate())
                        && state.rows(RebalanceMove.TABLE)
                                .find(it.id())
                                .filter(move -> move.status() == MoveStatus.MOVING)
                                .isPresent(),
                "a rebalance moves more than max_parallel at once");
    }

    private static void checkPace(ClusterState state, Allocation latest, Predicate<Allocation> moving, String rule) {
        StoredJob job = state.jobs().requireStored(latest.job());
        TaskGroup group = state.jobs().current(job).group(latest.group()).orElse(null);
        // A count that waits for its region's turn says nothing of what runs.
        if (group != null && latest.index() < group.count()) {
            long count = members(state, latest.job(), latest.group())
                    .filter(it -> job.owns(it) && it.index() < group.count())
                    .filter(moving)
                    .count();
            require(count <= requireNonNull(group.migrate()).maxParallel(), rule, latest);
        }
    }

    private static boolean waits(Allocation it) {
        return holdsItsName(it)
                && it.transition().surge() != null
                && !it.transition().migrate();
    }

    private static boolean optedIn(ClusterState state, Allocation it) {
        TaskGroup group = state.releases().groupOf(it);
        DrainStrategy drain = state.nodes().require(it.nodeId()).drainStrategy();
        boolean byDrain = drain != null
                && drain.surge()
                && group.volumes().isEmpty()
                && (group.disconnect() == null || group.disconnect().replace());
        return group.migrate() != null && (group.migrate().surge() || byDrain);
    }

    private static boolean isSick(ClusterState state, RebalanceMove move) {
        return TestJobSpec.behaviourOf(
                        state.jobs().require(move.job()).group(move.group()).orElseThrow())
                == TestJobSpec.Behaviour.SICK;
    }

    private static Stream<Allocation> members(ClusterState state, JobKey job, String group) {
        return state.allocations().ofJob(job).stream().filter(it -> it.group().equals(group));
    }
}
