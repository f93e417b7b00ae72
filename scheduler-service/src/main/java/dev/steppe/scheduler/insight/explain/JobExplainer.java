package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.Durations;
import dev.steppe.model.Ids;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.insight.explain.remedy.ClusterChangeSuggester;
import dev.steppe.scheduler.insight.explain.remedy.JobChangeSuggester;
import dev.steppe.scheduler.insight.explain.remedy.NodeRejectionBreakdown;
import dev.steppe.scheduler.insight.explain.remedy.PlacementSuggestionSimulator;
import dev.steppe.scheduler.insight.explain.remedy.QuotaChangeSuggester;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.scheduling.UnplaceablePlacementRequests;
import dev.steppe.scheduler.scheduling.place.NodeRejectionReasonLister;
import dev.steppe.scheduler.scheduling.place.feasibility.PlacementObstacle;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;

/** Explains one job by scheduling it again, on a state that is then thrown away. Used once. */
public final class JobExplainer {
    private static final int MAX_PLACEMENTS = 10;

    /** Funnels are limited because each holds a result for every node. */
    private static final int MAX_FUNNELS = 20;

    private final ClusterState state;
    private final Instant now;
    private final boolean aclsOn;
    private final RandomGenerator random;
    private final SimulationTimeBudget budget;
    private final NodeNameRedactor names;
    private final SubmitPolicyEnforcer enforcer;
    private int funnels;
    private boolean complete = true;

    public JobExplainer(
            ClusterState state,
            Instant now,
            CallerPermissions rights,
            boolean aclsOn,
            RandomGenerator random,
            SimulationTimeBudget budget) {
        this.state = state;
        this.now = now;
        this.aclsOn = aclsOn;
        this.random = random;
        this.budget = budget;
        this.enforcer = new SubmitPolicyEnforcer(rights, false);
        this.names = new NodeNameRedactor(rights.has(AclCapability.READ_NODES));
    }

    /** @param allocationPrefix the ID prefix of the placement to explain, or empty */
    public JobExplanation explain(JobKey key, String allocationPrefix) {
        if (state.jobs().stored(key).isEmpty()
                && state.allocations().jobsWithStrays().contains(key)) {
            return explainLostJob(key);
        }
        StoredJob stored = state.jobs().requireStored(key);
        Job job = state.jobs().current(stored);
        List<JobExplanation.PlacedAllocation> placements = new ArrayList<>();
        for (Allocation allocation : chosen(key, allocationPrefix)) {
            budget.check();
            placements.add(new PlacementExplainer(state, names).of(allocation));
        }
        Evaluation evaluation = Evaluation.of(Ids.next(random), job, Trigger.JOB_REGISTER);
        long seed = random.nextLong();
        SchedulingResult result = Scheduler.schedule(state, evaluation, now, seed);
        budget.check();
        UnplaceablePlacementRequests unplaced = result.failures().isEmpty()
                ? new UnplaceablePlacementRequests(state, List.of(), Set.of())
                : UnplaceablePlacementRequests.of(state, evaluation, now, seed);
        Map<String, List<Allocation>> members = state.allocations().ofJob(key).stream()
                .filter(stored::owns)
                .collect(Collectors.groupingBy(Allocation::group));
        List<JobExplanation.GroupExplanation> groups = new ArrayList<>();
        for (TaskGroup group : job.taskGroups()) {
            int queued = result.queued().getOrDefault(group.name(), 0);
            groups.add(explain(stored, group, members.getOrDefault(group.name(), List.of()), queued, unplaced));
        }
        JobHealthAssessor.HealthReport report = new JobHealthAssessor(
                        state, stored, new AllocationProblemFinder(state, now, names))
                .assess(groups, result.failures(), new RefusedConnectionFinder(state, now, !aclsOn));
        return new JobExplanation(
                key.namespace(),
                key.id(),
                state.index(),
                report.health(),
                report.problems(),
                new JobDelayReasonFinder(state, stored, names).ofJob(),
                complete,
                groups,
                placements);
    }

    /** A job that is listed only because its tasks still run has no stored spec to schedule again. */
    private JobExplanation explainLostJob(JobKey key) {
        boolean live = state.allocations().straysOf(key).stream().anyMatch(Allocation::live);
        String note = "The cluster's state was restored or lost and lacks this job, so nothing replaces its tasks."
                + " Run its file again to keep it, or stop it";
        return new JobExplanation(
                key.namespace(),
                key.id(),
                state.index(),
                live ? JobExplanation.Health.UNHEALTHY : JobExplanation.Health.STOPPED,
                List.of(),
                live ? List.of(note) : List.of(),
                true,
                List.of(),
                List.of());
    }

    private List<Allocation> chosen(JobKey job, String prefix) {
        List<Allocation> found = state.allocations().ofJob(job).stream()
                .filter(it -> prefix.isEmpty() ? it.live() : it.id().startsWith(prefix))
                .sorted(Comparator.comparing(Allocation::group).thenComparingInt(Allocation::index))
                .limit(MAX_PLACEMENTS)
                .toList();
        if (found.isEmpty() && !prefix.isEmpty()) {
            throw Refusal.notFound("alloc", prefix);
        }
        return found;
    }

    private JobExplanation.GroupExplanation explain(
            StoredJob stored,
            TaskGroup group,
            List<Allocation> members,
            int queued,
            UnplaceablePlacementRequests unplaced) {
        Job job = state.jobs().current(stored);
        boolean failed = unplaced.failedGroups().contains(group.name()) || hasNoNode(state, stored, group, members);
        // A system job that suits no node queues nothing, but still counts as waiting.
        int waiting = failed ? Math.max(1, queued) : queued;
        JobExplanation.GroupExplanation counted = counted(state, stored, group, members, waiting);
        int placed = counted.placed();
        int desired = counted.desired();
        List<String> notes = new ArrayList<>(new JobDelayReasonFinder(state, stored, names).ofGroup(members));
        if (group.maxRunDuration() != null && placed > 0) {
            notes.add("Each allocation is stopped, and fails, once it has run for %s (max_run_duration)"
                    .formatted(Durations.format(group.maxRunDuration())));
        }
        if (job.allAtOnce() && waiting > 0) {
            notes.add("The job is all_at_once, so nothing is placed until all of it has room");
        }
        if (!failed || ++funnels > MAX_FUNNELS) {
            complete &= !failed;
            return new JobExplanation.GroupExplanation(
                    group.name(), desired, placed, waiting, notes, List.of(), List.of(), List.of());
        }
        List<PlacementRequest> requests = unplaced.ofGroup(group.name());
        NodeRejectionBreakdown funnel = NodeRejectionBreakdown.of(
                inspectorFor(unplaced.state(), job, group, requests),
                state.nodes().all(),
                budget);
        // Part of the time budget is kept for the later groups' funnels and suggestions.
        SimulationTimeBudget share = budget.share(
                Math.max(0, Math.min(MAX_FUNNELS, unplaced.failedGroups().size()) - funnels) + 2);
        return new JobExplanation.GroupExplanation(
                group.name(),
                desired,
                placed,
                waiting,
                notes,
                funnel.stages(JobChangeSuggester.constraintsOf(job, group)),
                funnel.nearestMisses(names),
                suggestions(
                        new PlacementSuggestionSimulator(state, now, random, share, enforcer, job, group, requests),
                        funnel));
    }

    /** A group with its numbers alone. */
    static JobExplanation.GroupExplanation counted(
            ClusterState state, StoredJob stored, TaskGroup group, List<Allocation> members, int waiting) {
        int placed = (int) members.stream()
                .filter(it -> AllocationStatusPredicates.present(it)
                        && !state.allocations().isSurgeReplacement(it))
                .count();
        int desired =
                stored.type().runsOnEveryNode() ? placed + waiting : DeploymentRules.countInForce(state, stored, group);
        return new JobExplanation.GroupExplanation(
                group.name(), desired, placed, waiting, List.of(), List.of(), List.of(), List.of());
    }

    /**
     * Whether a system job has no ready, eligible node in its datacenters and pool. It then requests no placement, so
     * none fails.
     */
    static boolean hasNoNode(ClusterState state, StoredJob stored, TaskGroup group, List<Allocation> members) {
        Job job = state.jobs().current(stored);
        if (!job.type().runsOnEveryNode()
                || job.stop()
                || job.launchesChildren()
                || stored.waiting()
                || group.count() == 0
                || members.stream()
                        .anyMatch(it -> it.live()
                                || (job.type().runsToCompletion()
                                        && it.release() == stored.current().release()))) {
            return false;
        }
        NodeRejectionReasonLister inspector = new NodeRejectionReasonLister(state, job, group, 0, null);
        Set<PlacementObstacle.ObstacleKind> outside = EnumSet.of(
                PlacementObstacle.ObstacleKind.POOL,
                PlacementObstacle.ObstacleKind.DATACENTER,
                PlacementObstacle.ObstacleKind.STATUS,
                PlacementObstacle.ObstacleKind.ELIGIBILITY);
        return state.nodes().all().stream()
                .allMatch(node -> inspector.obstaclesOn(node).stream().anyMatch(it -> outside.contains(it.kind())));
    }

    private static NodeRejectionReasonLister inspectorFor(
            ClusterState filled, Job job, TaskGroup group, List<PlacementRequest> requests) {
        if (requests.isEmpty()) {
            return new NodeRejectionReasonLister(filled, job, group, 0, null);
        }
        PlacementRequest first = requests.getFirst();
        PlacementRequest.Handover handover = first.handover();
        Allocation leaving = handover == null || !handover.change().kind().stops()
                ? null
                : filled.allocations().rows().get(handover.previous().id());
        return new NodeRejectionReasonLister(filled, first.job(), first.group(), first.index(), leaving);
    }

    /** The quick searches go first, and leave their unused time to the slow ones. */
    private List<PlacementSuggestion> suggestions(PlacementSuggestionSimulator tester, NodeRejectionBreakdown funnel) {
        List<Function<PlacementSuggestionSimulator, Optional<PlacementSuggestion>>> searches = List.of(
                it -> new QuotaChangeSuggester(it).raiseLimits(),
                it -> new ClusterChangeSuggester(it, funnel, names).makeEligible(),
                it -> new JobChangeSuggester(it, funnel, names).addDatacenter(),
                it -> new JobChangeSuggester(it, funnel, names).removeConstraints(),
                it -> new ClusterChangeSuggester(it, funnel, names).addNodes(),
                it -> new ClusterChangeSuggester(it, funnel, names).enablePreemption(),
                it -> new JobChangeSuggester(it, funnel, names).resize());
        List<PlacementSuggestion> found = new ArrayList<>();
        for (int at = 0; at < searches.size(); at++) {
            SimulationTimeBudget share = tester.budget().share(at == searches.size() - 1 ? 1 : 2);
            try {
                searches.get(at).apply(tester.within(share)).ifPresent(found::add);
                share.check();
            } catch (SimulationTimeBudget.BudgetSpentException e) {
                complete = false;
            }
        }
        found.sort(PlacementSuggestion.SMALLEST_FIRST);
        return found;
    }
}
