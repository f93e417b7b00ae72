package dev.steppe.scheduler.simulation;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.Periodic;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobSummaryCounter;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What must hold after every commit. The rules are written out afresh here, and share no code with the scheduler that
 * they check.
 */
final class CommitInvariants implements CommitListener {
    private final Set<Place> finishedWork = new HashSet<>();
    private final Map<List<String>, Set<Integer>> takenDownUnproven = new HashMap<>();
    private final Set<String> provenDeployments = new HashSet<>();
    /** A worker may have seen such an allocation's node at that moment, and its plan may come after the node changed back. */
    private final Map<String, JobKey> onceUnsuited = new HashMap<>();

    private final Predicate<Allocation> adopted;
    private final boolean restored;
    private ClusterState replayed;

    /** @param adopted whether a new row tells of what its node already had */
    CommitInvariants(ClusterState start, boolean restored, Predicate<Allocation> adopted) {
        this.adopted = adopted;
        this.replayed = start;
        this.restored = restored;
        start.allocations().all().forEach(it -> note(start, it));
    }

    /** Where one allocation of one release belongs. */
    record Place(JobKey job, long release, String group, String slot) {
        static Place of(ClusterState state, Allocation it) {
            boolean byNode = state.releases().specOf(it).type().runsOnEveryNode();
            return new Place(it.job(), it.release(), it.group(), byNode ? it.nodeId() : "#" + it.index());
        }

        boolean sameName(Place other) {
            return group.equals(other.group) && slot.equals(other.slot);
        }
    }

    @Override
    public void committed(StateCommit commit) {
        replayed =
                replayed.replay(commit.index(), commit.time(), commit.changes()).after();
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation before = edit.before();
            Allocation after = edit.after();
            if (before == null && after != null && !adopted.test(after)) {
                checkPlacement(commit, after);
            } else if (before != null && after != null) {
                checkChange(commit.after(), before, after);
                if (!onceUnsuited.containsKey(after.id())) {
                    SystemRolloutInvariants.checkStop(commit, before, after);
                }
            }
        }
        for (RowEdit<String, Node> edit : commit.edits(NodeTable.TABLE)) {
            commit.after().allocations().onNode(edit.key()).stream()
                    .filter(it -> it.live() && !suits(commit.after().releases().groupOf(it), edit.latest()))
                    .forEach(it -> onceUnsuited.put(it.id(), it.job()));
        }
        onceUnsuited
                .values()
                .removeIf(job -> commit.after().evaluations().openOf(job).isEmpty());
        for (RowEdit<String, Deployment> edit : commit.edits(DeploymentTable.TABLE)) {
            if (edit.after() != null) {
                checkDeployment(commit.after(), edit.before(), edit.latest());
            }
        }
        commit.edits(EvaluationTable.TABLE).forEach(edit -> checkBacklog(commit.after(), edit.latest()));
        commit.edits(JobTable.TABLE).stream()
                .filter(edit -> edit.before() == null)
                .forEach(edit -> checkOverlap(commit.after(), edit.latest()));
    }

    /** The checks that are too slow to make after every commit. */
    void audit(ClusterState state) {
        for (Table<?, ?> table : TableRegistry.TABLES) {
            require(
                    List.copyOf(replayed.rows(table).all())
                            .equals(List.copyOf(state.rows(table).all())),
                    "replaying the journal gives another table of",
                    table);
        }
        require(
                contentsOf(state.nodeIndex())
                        .equals(contentsOf(
                                state.load(NodeTable.TABLE, List.of(), 0).nodeIndex())),
                "the node index differs from one built afresh",
                state.index());
        for (StoredJob job : state.jobs().all()) {
            JobSummary kept = state.summaries().require(job.key());
            JobSummary recount = JobSummaryCounter.recount(state, job);
            require(
                    kept.summary().equals(recount.summary()) && kept.children().equals(recount.children()),
                    "a summary differs from its recount",
                    List.of(kept, recount));
        }
        // A restore may list more for a node than fits, until the scheduler has weighed what is adopted against it.
        if (!restored) {
            state.nodes().all().forEach(node -> checkFit(state, node));
            state.allocations().all().stream()
                    .filter(it -> it.live() && state.nodes().find(it.nodeId()).isPresent())
                    .forEach(it -> SimulatedDevices.checkShares(state, it));
        }
    }

    private static List<Object> contentsOf(NodeIndex index) {
        List<Object> contents = new ArrayList<>();
        for (NodeIndex.NodeClass nodeClass : index.classes()) {
            contents.addAll(List.of(nodeClass.sample(), nodeClass.others()));
            if (nodeClass.schedulable() != null) {
                nodeClass.schedulable().forEach(contents::add);
            }
        }
        return contents;
    }

    static void require(boolean holds, String rule, Object subject) {
        if (!holds) {
            throw new AssertionError(rule + ": " + subject);
        }
    }

    static boolean holdsItsName(Allocation it) {
        return it.desired() == DesiredStatus.RUN
                && (it.status() == ClientStatus.PENDING || it.status() == ClientStatus.RUNNING);
    }

    static boolean finished(Allocation it) {
        return it.status() == ClientStatus.COMPLETE
                && it.report().taskStates().values().stream().noneMatch(TaskState::failed);
    }

    static boolean suits(TaskGroup group, Node node) {
        return group.constraints().stream()
                .noneMatch(rule -> rule.left().equals("${meta.rack}")
                        && rule.operand().equals("!=")
                        && rule.right().equals(node.meta().get("rack")));
    }

    static boolean wantsDistinctHosts(TaskGroup group) {
        return group.constraints().stream().anyMatch(rule -> rule.operand().equals("distinct_hosts"));
    }

    private void checkPlacement(StateCommit commit, Allocation placed) {
        ClusterState state = commit.after();
        Node node = state.nodes().require(placed.nodeId());
        TaskGroup group = state.releases().groupOf(placed);
        Place place = Place.of(state, placed);
        // A system job's canary takes the place of the node's allocation.
        boolean byNode = state.releases().specOf(placed).type().runsOnEveryNode();
        require(node.schedulable() && suits(group, node), "placed on a node that may not take it", placed);
        require(!finishedWork.contains(place), "finished batch work runs again", placed);
        checkFit(state, node);
        SimulatedDevices.checkPlacement(state, placed);
        SystemRolloutInvariants.checkPlacement(commit, placed);
        for (Allocation other : state.allocations().ofJob(placed.job())) {
            if (other.id().equals(placed.id()) || !holdsItsName(other) || other.stray()) {
                continue;
            }
            boolean sameName = (byNode || other.canary() == placed.canary()) && place.sameName(Place.of(state, other));
            boolean surges = other.id().equals(placed.lineage().previousId()) && MoveInvariants.isSpare(state, placed);
            require(!sameName || surges, "a name is live twice", List.of(placed, other));
            // One placed in the same plan may run an older release, which did not have the rule.
            boolean sameHost = other.group().equals(placed.group())
                    && other.nodeId().equals(placed.nodeId())
                    && (other.createIndex() < placed.createIndex() || other.release() == placed.release());
            require(!(sameHost && wantsDistinctHosts(group)), "distinct_hosts is broken", List.of(placed, other));
        }
        commit.before().allocations().find(placed.lineage().previousId()).ifPresent(previous -> {
            require(byNode || previous.canary() == placed.canary(), "a canary was replaced by one that is not", placed);
            ClientStatus now = state.allocations().require(previous.id()).status();
            boolean wentSilent = now == ClientStatus.LOST || now == ClientStatus.UNKNOWN;
            // What only its node knows can be moved off a node that does not suit it only by the current release.
            boolean hadToMove = previous.foreignRelease()
                    && state.nodes()
                            .find(previous.nodeId())
                            .filter(it -> !suits(commit.before().releases().groupOf(previous), it))
                            .isPresent();
            if (holdsItsName(previous)
                    && !hadToMove
                    && !wentSilent
                    && !previous.transition().migrate()
                    && previous.release() != placed.release()) {
                checkPace(state, placed, group);
            }
        });
    }

    private void checkPace(ClusterState state, Allocation placed, TaskGroup group) {
        UpdateStrategy update = group.update();
        if (update == null
                || update.maxParallel() == 0
                || state.releases().specOf(placed).type() != JobType.SERVICE) {
            return;
        }
        if (!placed.deploymentId().isEmpty() && !provenDeployments.contains(placed.deploymentId())) {
            // By index: an old allocation that comes back from a disconnection may be replaced in the same place again.
            Set<Integer> takenDown = takenDownUnproven.computeIfAbsent(
                    List.of(placed.deploymentId(), placed.group()), _ -> new HashSet<>());
            // If it keeps its slot, or one that a node turns out to run takes that, the slot is down no more.
            state.allocations().ofJob(placed.job()).stream()
                    .filter(it -> it.group().equals(placed.group()) && holdsItsName(it) && !it.canary())
                    .filter(it -> it.createIndex() < placed.release() || it.release() != placed.release())
                    .forEach(it -> takenDown.remove(it.index()));
            takenDown.add(placed.index());
            require(
                    takenDown.size() <= update.maxParallel(),
                    "a failing rollout took down more than max_parallel",
                    placed);
        }
    }

    private void checkChange(ClusterState state, Allocation before, Allocation after) {
        require(before.live() || !after.live(), "an allocation came back to life", after);
        boolean finishedAfterAll = before.status() == ClientStatus.LOST
                && after.status() == ClientStatus.COMPLETE
                && state.releases().specOf(after).type().runsToCompletion();
        require(
                !before.status().ended() || before.status() == after.status() || finishedAfterAll,
                "an end was overwritten",
                after);
        require(
                before.status() != ClientStatus.RUNNING || after.status() != ClientStatus.PENDING,
                "a report was overwritten",
                after);
        if (before.live()
                && after.desired() != DesiredStatus.RUN
                && !after.lineage().nextId().isEmpty()) {
            boolean justReplaced =
                    !after.lineage().nextId().equals(before.lineage().nextId());
            require(
                    !justReplaced
                            || state.allocations()
                                    .find(after.lineage().nextId())
                                    .isPresent(),
                    "stopped for a replacement that was rejected",
                    after);
        }
        note(state, after);
    }

    private void note(ClusterState state, Allocation it) {
        if (finished(it) && state.releases().specOf(it).type().runsToCompletion()) {
            finishedWork.add(Place.of(state, it));
        }
        it.health().filter(Health::healthy).ifPresent(health -> provenDeployments.add(health.deploymentId()));
    }

    private static void checkFit(ClusterState state, Node node) {
        Amount used = Amount.ZERO;
        Set<Integer> ports = new HashSet<>();
        for (Allocation it : state.allocations().onNode(node.id())) {
            if (it.live()) {
                used = used.plus(it.grant().total());
                it.grant().ports().forEach(port -> require(ports.add(port.value()), "a port is held twice", it));
            }
        }
        // A device may fail while it is held, so devices have a check of their own.
        require(
                new Amount(used.cpu(), used.memoryMb(), used.diskMb()).fitsIn(node.capacity()),
                "a node is overfull",
                node.id());
        require(used.equals(state.allocations().usageOf(node.id()).used()), "a node's load has drifted", node.id());
    }

    private static void checkDeployment(ClusterState state, @Nullable Deployment before, Deployment deployment) {
        require(
                state.deployments().ofJob(deployment.jobKey()).stream()
                                .filter(Deployment::active)
                                .count()
                        <= 1,
                "a job has two active deployments",
                deployment);
        Deployment.Status complete =
                deployment.multiregion() ? Deployment.Status.BLOCKED : Deployment.Status.SUCCESSFUL;
        if (deployment.status() != complete || (before != null && before.status() == complete)) {
            return;
        }
        StoredJob job = state.jobs().requireStored(deployment.jobKey());
        if (job.type() == JobType.SYSTEM) {
            SystemRolloutInvariants.checkSuccess(state, job, deployment);
            return;
        }
        for (String name : deployment.taskGroups().keySet()) {
            List<Integer> indexes = state.allocations().ofJob(job.key()).stream()
                    .filter(it -> job.owns(it)
                            && it.group().equals(name)
                            && holdsItsName(it)
                            && !MoveInvariants.isSpare(state, it))
                    .map(it -> it.release() == job.current().release() && !it.canary() ? it.index() : -1)
                    .sorted()
                    .toList();
            int count = state.jobs().current(job).group(name).orElseThrow().count();
            require(
                    indexes.equals(IntStream.range(0, count).boxed().toList()),
                    "a deployment succeeded without each index held once",
                    List.of(indexes, deployment));
        }
    }

    private static void checkBacklog(ClusterState state, Evaluation evaluation) {
        long forNodes = state.evaluations().openOf(evaluation.jobKey()).stream()
                .filter(it -> it.triggeredBy() == Trigger.NODE_UPDATE
                        && it.previousEval().isEmpty())
                .count();
        require(forNodes <= 1, "changes to nodes pile up evaluations", evaluation);
    }

    private static void checkOverlap(ClusterState state, StoredJob child) {
        JobKey parent = new JobKey(child.key().namespace(), child.parentId());
        Periodic periodic = state.jobs().find(parent).map(Job::periodic).orElse(null);
        if (periodic != null && periodic.prohibitOverlap()) {
            state.jobs().childrenOf(parent).stream()
                    .filter(other -> !other.key().equals(child.key()))
                    .forEach(other -> require(
                            state.allocations().liveCount(other.key()) == 0
                                    || other.current().stop(),
                            "a periodic job overlaps itself",
                            other));
        }
    }
}
