package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ReschedulePolicy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What must hold once nothing is broken, there is room for everything, and nothing is left to do. */
record SteadyStateInvariants(SimulatedCluster cluster, ClusterState state, Instant now) {

    SteadyStateInvariants(SimulatedCluster cluster) {
        this(cluster, cluster.state(), cluster.now());
    }

    void check() {
        PipelineInvariants.checkAtRest(state);
        cluster.oneCopy()
                .checkAtRest(job ->
                        state.jobs().stored(job).filter(it -> !it.waiting()).isPresent());
        require(
                state.deployments().active().isEmpty(),
                "a deployment never ended",
                state.deployments().active());
        require(
                state.nodes().draining().isEmpty(),
                "a drain never ended",
                state.nodes().draining());
        for (Allocation it : state.allocations().all()) {
            require(it.live() || it.status().ended(), "an allocation never stopped", it);
            if (it.live()) {
                checkLive(it);
            }
        }
        state.jobs().all().stream()
                .filter(job -> !job.current().stop() && !job.launchesChildren() && !job.waiting())
                .forEach(this::checkJob);
    }

    /**
     * A job for which no evaluation is about to come must have nothing to do, unless its last one failed and it sits out
     * the pause before the next try. This holds at every quiet moment.
     */
    void checkQuietMoment() {
        PipelineInvariants.checkAtRest(state);
        Instant soon = now.plusSeconds(1);
        if (state.evaluations().pending().stream().noneMatch(it -> it.triggeredBy() == Trigger.QUEUED_ALLOCS)
                && !state.nodeCredentials().recovering()) {
            for (Evaluation blocked : state.evaluations().blocked()) {
                if (state.evaluations().openOf(blocked.jobKey()).size() == 1) {
                    Plan plan = Scheduler.schedule(state, blocked, now, 1).plan();
                    require(plan.placements().isEmpty() || fitsByLuck(blocked), "blocked work has room", plan);
                }
            }
        }
        Set<JobKey> atRest = new HashSet<>();
        for (StoredJob job : state.jobs().all()) {
            // While a release is held back or on trial, the first report on an older one's allocation brings an
            // evaluation.
            boolean reportToCome = state.allocations().ofJob(job.key()).stream()
                    .anyMatch(it -> it.live()
                            && it.status() == ClientStatus.PENDING
                            && it.release() != job.current().release()
                            && (cluster.stoppedReleases().holdsBack(job)
                                    || state.deployments()
                                            .latestOf(job.key())
                                            .filter(deployment -> isOnTrial(deployment, it.group()))
                                            .isPresent()));
            if (!reportToCome
                    && state.evaluations().openOf(job.key()).stream()
                            .allMatch(it -> it.status() == Evaluation.Status.PENDING
                                    && it.triggeredBy() != Trigger.FAILED_FOLLOW_UP
                                    && it.waitUntil() != null
                                    && it.waitUntil().isAfter(soon))) {
                evaluateInVain(state.jobs().current(job));
                // A job that waits leaves what was found after a restore alone, as a job that was lost does.
                if (!job.waiting()) {
                    atRest.add(job.key());
                }
            }
        }
        cluster.oneCopy().checkAtRest(atRest::contains);
    }

    /**
     * An all_at_once job is placed one allocation after another, and that can fail where it would succeed with less room.
     * Nothing wakes it for room that others have only taken.
     */
    private boolean fitsByLuck(Evaluation blocked) {
        Predicate<ClusterState> fits = at ->
                !Scheduler.schedule(at, blocked, now, 1).plan().placements().isEmpty();
        return state.jobs().require(blocked.jobKey()).allAtOnce()
                && cluster.placements().stream()
                        .filter(commit -> commit.index() > blocked.snapshotIndex())
                        .filter(commit -> commit.edits(AllocationTable.TABLE).stream()
                                .noneMatch(edit -> edit.before() != null
                                        && edit.before().live()
                                        && !edit.latest().live()))
                        .anyMatch(commit -> !fits.test(commit.before()) && fits.test(commit.after()));
    }

    private static boolean isOnTrial(Deployment deployment, String group) {
        GroupRollout rollout = deployment.taskGroups().get(group);
        return deployment.active()
                && (deployment.status() != Deployment.Status.RUNNING
                        || (rollout != null && rollout.desiredCanaries() > 0 && !rollout.promoted()));
    }

    private SchedulingResult evaluateInVain(Job job) {
        SchedulingResult again = Scheduler.schedule(state, Evaluation.of("again", job, Trigger.JOB_REGISTER), now, 1);
        Plan plan = again.plan();
        boolean nothingToDo = plan.amendments().isEmpty() && plan.placements().isEmpty() && plan.deployment() == null;
        boolean timed = !state.evaluations().openOf(job.key()).isEmpty()
                || plan.followUps().stream().allMatch(this::wouldChangeNothing);
        require(nothingToDo && timed, "work is left that nothing woke", plan);
        return again;
    }

    /** A timer that nobody has set is no fault if the evaluation that it would bring has nothing to do. */
    private boolean wouldChangeNothing(Evaluation followUp) {
        Instant due = Objects.requireNonNullElse(followUp.waitUntil(), now);
        return Scheduler.schedule(state, followUp, due, 1).plan().isEmpty();
    }

    private void checkLive(Allocation it) {
        StoredJob job = state.jobs().stored(it.job()).orElse(null);
        if ((job == null || job.waiting()) && it.stray()) {
            return; // Work whose job a restore has lost runs on until a person stops it.
        }
        boolean wanted = job != null
                && job.owns(it)
                && !job.current().stop()
                && (!cluster.stoppedReleases().countApplies(job, it.group())
                        || it.index()
                                < state.jobs()
                                        .current(job)
                                        .group(it.group())
                                        .map(TaskGroup::count)
                                        .orElse(0));
        require(
                wanted
                        && !it.canary()
                        && !it.transition().migrate()
                        && it.transition().surge() == null,
                "an allocation runs that should not",
                it);
        boolean runs = cluster.agent(it.nodeId())
                .task(it.id())
                .filter(SimulatedAllocation::runs)
                .isPresent();
        require(runs && it.status() == ClientStatus.RUNNING, "an allocation is not running", it);
        TaskGroup group = state.releases().groupOf(it);
        Node node = state.nodes().require(it.nodeId());
        // A system job's update may wait for room on this very node. A rule that it drops then moves nothing.
        boolean dropped = job.type().runsOnEveryNode()
                && state.evaluations().blocked().stream()
                        .anyMatch(blocked -> blocked.jobKey().equals(job.key()))
                && state.jobs()
                        .current(job)
                        .group(it.group())
                        .filter(next -> CommitInvariants.suits(next, node))
                        .isPresent();
        require(CommitInvariants.suits(group, node) || dropped, "a hard rule is broken", it);
    }

    private void checkJob(StoredJob stored) {
        Job job = state.jobs().current(stored);
        SchedulingResult again = evaluateInVain(job);
        for (TaskGroup group : job.taskGroups()) {
            List<Allocation> members = state.allocations().ofJob(job.key()).stream()
                    .filter(it -> stored.owns(it) && it.group().equals(group.name()))
                    .toList();
            if (!job.type().runsOnEveryNode()) {
                boolean mayBeEmpty = !cluster.stoppedReleases().countApplies(stored, group.name())
                        || PipelineInvariants.isGated(state, stored, group);
                IntStream.range(0, group.count())
                        .forEach(index -> checkSlot(stored, members, it -> it.index() == index, mayBeEmpty));
                checkApart(group, members);
            } else if (group.count() > 0) {
                // No other node can make up for one that is full.
                // Within the stagger of the last wave no update is tried, so none is found not to fit.
                boolean mayWait = again.failures().containsKey(group.name())
                        || Scheduler.schedule(
                                        state,
                                        Evaluation.of("later", job, Trigger.JOB_REGISTER),
                                        now.plus(
                                                group.update() == null
                                                        ? Duration.ZERO
                                                        : group.update().stagger()),
                                        1)
                                .failures()
                                .containsKey(group.name());
                require(
                        !mayWait || state.evaluations().openOf(job.key()).size() == 1,
                        "nothing waits for room",
                        job.key());
                state.nodes().all().stream()
                        .filter(node -> node.schedulable() && CommitInvariants.suits(group, node))
                        .forEach(node -> checkSlot(
                                stored,
                                members,
                                it -> it.nodeId().equals(node.id()),
                                mayWait || mayLackFallback(stored, group, node, members)));
            }
        }
    }

    /** A failed release may not spread, so a node stays empty if a release that serves in its place does not suit it. */
    private boolean mayLackFallback(StoredJob job, TaskGroup group, Node node, List<Allocation> members) {
        Stream<Long> serving = Stream.concat(
                members.stream().filter(it -> it.desired() == DesiredStatus.RUN).map(Allocation::release),
                job.history().stream()
                        .filter(JobVersion::stable)
                        .map(JobVersion::release)
                        .filter(release -> state.releases()
                                .spec(job.key(), release)
                                .group(group.name())
                                .isPresent())
                        .limit(1));
        return cluster.stoppedReleases().holdsBack(job)
                && Stream.concat(
                                serving,
                                Stream.ofNullable(job.current().serving().get(group.name())))
                        .flatMap(release -> state.releases().spec(job.key(), release).group(group.name()).stream())
                        .anyMatch(older -> !CommitInvariants.suits(older, node));
    }

    private void checkSlot(StoredJob job, List<Allocation> members, Predicate<Allocation> inSlot, boolean mayWait) {
        List<Allocation> slot = members.stream().filter(inSlot).toList();
        List<Allocation> live = slot.stream().filter(Allocation::live).toList();
        boolean heldBack = cluster.stoppedReleases().holdsBack(job);
        // Even a stable release replaces nothing that was found after a restore once that rollout has failed,
        // though that may since have been adopted or rescheduled, and so be a stray no more.
        // Nor does it replace what an earlier rollout had to leave on a silent node, for replace = false. A scale ends
        // neither.
        Optional<Deployment> failed = state.deployments()
                .latestOf(job.key())
                .filter(it -> it.status() == Deployment.Status.FAILED
                        && job.history().stream()
                                .filter(version -> version.number() > it.jobVersion())
                                .allMatch(version -> version.cause() == JobVersion.Cause.SCALING));
        Predicate<Allocation> rightRelease = it -> it.release() == job.current().release()
                || heldBack
                || (failed.isPresent()
                        && (cluster.stoppedReleases().wasFoundOnANode(it)
                                || (it.createIndex() < failed.get().createIndex()
                                        && !state.releases().groupOf(it).replacesDisconnected())));
        boolean over = slot.stream()
                .filter(rightRelease)
                .anyMatch(it -> gaveUp(it) || (job.type().runsToCompletion() && CommitInvariants.finished(it)));
        require(live.size() <= 1, "a name is live twice", live);
        require(
                mayWait || (live.isEmpty() ? over : rightRelease.test(live.getFirst())),
                "a slot is empty or outdated",
                List.of(job, slot));
    }

    /** Even while a release is held back, a rule that it shares with an older one must hold. */
    private void checkApart(TaskGroup group, List<Allocation> members) {
        Set<List<String>> taken = new HashSet<>();
        for (Allocation it : members.stream().filter(Allocation::live).toList()) {
            Map<String, String> places = Map.of(
                    "distinct_hosts",
                    it.nodeId(),
                    "distinct_property",
                    state.nodes().require(it.nodeId()).meta().get("rack"));
            group.constraints().stream()
                    .filter(rule -> places.containsKey(rule.operand())
                            && state.releases().groupOf(it).constraints().contains(rule))
                    .forEach(rule -> require(
                            taken.add(List.of(rule.operand(), places.get(rule.operand()))),
                            "a hard rule that both releases share is broken",
                            it));
        }
    }

    private boolean gaveUp(Allocation it) {
        ReschedulePolicy policy = state.releases().groupOf(it).reschedulePolicy();
        return it.status() == ClientStatus.FAILED
                && it.desired() == DesiredStatus.RUN
                && state.releases().specOf(it).type() != JobType.SYSTEM
                && (policy == null
                        || (!policy.unlimited() && it.lineage().reschedules().size() >= policy.attempts()));
    }
}
