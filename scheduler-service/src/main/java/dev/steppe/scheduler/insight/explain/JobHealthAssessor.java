package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobExplanation.Health;
import dev.steppe.scheduler.insight.explain.report.JobHealth;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.JobProblem.ProblemKind;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.job.LostJobPlaceholderViews;
import dev.steppe.scheduler.workload.restart.GroupRestartTurns;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Assesses a whole job's health and gathers its problems. Allocations that fail in the same way are reported once. */
final class JobHealthAssessor {
    private static final int MAX_PROBLEMS = 20;

    private final ClusterState state;
    private final StoredJob stored;
    private final Job job;
    private final AllocationProblemFinder problemFinder;
    private final List<Allocation> members;
    private final Map<String, List<Allocation>> membersByGroup;

    record HealthReport(Health health, List<JobProblem> problems) {}

    JobHealthAssessor(ClusterState state, StoredJob stored, AllocationProblemFinder problemFinder) {
        this.state = state;
        this.stored = stored;
        this.job = state.jobs().current(stored);
        this.problemFinder = problemFinder;
        this.members = state.allocations().ofJob(stored.key()).stream()
                .filter(stored::owns)
                .sorted(Comparator.comparing(Allocation::group).thenComparingInt(Allocation::index))
                .toList();
        this.membersByGroup = members.stream().collect(Collectors.groupingBy(Allocation::group));
    }

    HealthReport assess(
            List<JobExplanation.GroupExplanation> groups,
            Map<String, PlacementMetrics> failures,
            RefusedConnectionFinder refusals) {
        if (job.stop()) {
            return new HealthReport(Health.STOPPED, List.of());
        }
        List<JobProblem> problems = new ArrayList<>();
        failedDeployment().ifPresent(problems::add);
        failedRuns().ifPresent(problems::add);
        LostJobPlaceholderViews.describe(stored)
                .ifPresent(it -> problems.add(JobProblem.of(ProblemKind.FAILED, "It is " + it)));
        groups.stream()
                .filter(it -> it.waiting() > 0)
                .map(it -> overQuota(it, failures).orElseGet(() -> noRoom(it)))
                .forEach(problems::add);
        JobWait.of(state, stored)
                .filter(JobWait::stuck)
                .ifPresent(it -> problems.add(JobProblem.of(
                        ProblemKind.DEPENDENCY_FAILED,
                        "Version %d is %s".formatted(stored.latest().number(), it.reason()))));
        groups.forEach(it -> haltedRestart(it.name()).ifPresent(problems::add));
        problems.addAll(problemsOf(members.stream().filter(this::affectsHealth)));
        if (stored.status() != JobStatus.DEAD) {
            problems.addAll(refusals.outbound(job, members));
        }
        boolean healthy = problems.isEmpty();
        problems.addAll(refusals.inbound(job, members));

        Optional<Deployment> reverted = rolledBack();
        reverted.ifPresent(it -> {
            problems.add(JobProblem.of(
                    ProblemKind.ROLLED_BACK,
                    "Version %d was rolled back. Deployment %s: %s"
                            .formatted(it.jobVersion(), Ids.shorten(it.id()), it.statusDescription())));
            problemsOf(members.stream()
                            .filter(member -> member.deploymentId().equals(it.id())
                                    && member.release() != stored.current().release()
                                    && !affectsHealth(member)))
                    .forEach(cause ->
                            problems.add(cause.withText("In version %d: %s".formatted(it.jobVersion(), cause.text()))));
        });
        Health health =
                !healthy ? Health.UNHEALTHY : reverted.isPresent() ? Health.ROLLED_BACK : withoutProblems(groups);
        return new HealthReport(health, problems.stream().limit(MAX_PROBLEMS).toList());
    }

    List<Allocation> membersOf(String group) {
        return membersByGroup.getOrDefault(group, List.of());
    }

    JobHealth.GroupHealth count(List<Allocation> ofGroup, int waiting) {
        int up = 0;
        int starting = 0;
        int failing = 0;
        int complete = 0;
        for (Allocation it : ofGroup) {
            if (job.type().runsToCompletion() && isOfCurrentRelease(it) && AllocationStatusPredicates.succeeded(it)) {
                complete++;
            } else if (!job.stop() && affectsHealth(it)) {
                List<JobProblem> problems = problemFinder.of(it);
                if (isFailing(it, problems)) {
                    failing++;
                } else if (problemFinder.isUp(it) && problems.isEmpty()) {
                    up++;
                } else {
                    starting++;
                }
            }
        }
        return new JobHealth.GroupHealth(up, starting, failing, waiting, complete);
    }

    /** A program that is still coming up fails its checks too, so they count only once its deployment has judged it. */
    private boolean isFailing(Allocation allocation, List<JobProblem> problems) {
        boolean onTrial = allocation.health().isEmpty()
                && state.deployments()
                        .find(allocation.deploymentId())
                        .filter(Deployment::active)
                        .isPresent();
        return problems.stream().anyMatch(it -> !onTrial || it.kind() != ProblemKind.FAILING_CHECKS);
    }

    /** A periodic job's next run makes up for a failed one. Each dispatch is work of its own, until it is collected. */
    private Optional<JobProblem> failedRuns() {
        if (!job.launchesChildren()) {
            return Optional.empty();
        }
        List<StoredJob> failed = state.jobs().childrenOf(job.key()).stream()
                .filter(run -> run.status() == JobStatus.DEAD && !run.current().stop())
                .sorted(Comparator.comparingLong(StoredJob::createIndex).reversed())
                .limit(job.periodic() != null ? 1 : Long.MAX_VALUE)
                .filter(run ->
                        !state.allocations().failedOrRestartedOf(run.key()).isEmpty())
                .filter(run -> new JobHealthAssessor(state, run, problemFinder).leftWorkUndone())
                .toList();
        return failed.stream()
                .findFirst()
                .map(run -> JobProblem.of(
                                ProblemKind.RUN_FAILED,
                                "Its run %s failed%s"
                                        .formatted(
                                                Problems.quote(run.key().id()),
                                                failed.size() > 1 ? ", and %d more".formatted(failed.size() - 1) : ""))
                        .withCount(failed.size()));
    }

    private boolean leftWorkUndone() {
        return members.stream().anyMatch(this::affectsHealth);
    }

    private Health withoutProblems(List<JobExplanation.GroupExplanation> groups) {
        if (job.launchesChildren()) {
            return Health.HEALTHY;
        }
        if (job.type().runsToCompletion() && stored.status() == JobStatus.DEAD) {
            return Health.COMPLETE;
        }
        Deployment deployment = DeploymentRules.currentOf(state, stored);
        boolean starting = stored.latestWaits()
                || (deployment != null && deployment.active())
                || members.stream().anyMatch(it -> AllocationStatusPredicates.present(it) && !problemFinder.isUp(it))
                || groups.stream()
                        // A pipeline whose later groups wait their turn is doing what it should.
                        .filter(it -> job.group(it.name()).orElseThrow().after().isEmpty())
                        .anyMatch(it -> it.placed() + finished(it.name()) < it.desired());
        return starting ? Health.STARTING : Health.HEALTHY;
    }

    private long finished(String group) {
        return job.type().runsToCompletion()
                ? membersOf(group).stream()
                        .filter(AllocationStatusPredicates::succeeded)
                        .count()
                : 0;
    }

    /** Whether the job's health depends on this allocation: it should be running, and nothing has replaced it. */
    private boolean affectsHealth(Allocation allocation) {
        if (allocation.live()) {
            return allocation.status() != ClientStatus.UNKNOWN
                    || allocation.lineage().nextId().isEmpty();
        }
        if (!AllocationStatusPredicates.failed(allocation, job.type())
                || !allocation.lineage().nextId().isEmpty()) {
            return false;
        }
        int count = job.group(allocation.group()).map(TaskGroup::count).orElse(0);
        return switch (job.type()) {
            case SERVICE -> allocation.index() < count;
            case BATCH, SYSBATCH -> allocation.index() < count && isOfCurrentRelease(allocation);
            case SYSTEM ->
                count > 0
                        && isOfCurrentRelease(allocation)
                        && state.nodes()
                                .find(allocation.nodeId())
                                .filter(Node::schedulable)
                                .isPresent();
        };
    }

    private boolean isOfCurrentRelease(Allocation allocation) {
        return allocation.release() == stored.current().release();
    }

    private List<JobProblem> problemsOf(Stream<Allocation> allocations) {
        Map<List<Object>, JobProblem> alike = new LinkedHashMap<>();
        allocations.forEach(allocation -> {
            for (JobProblem problem : problemFinder.of(allocation)) {
                alike.merge(
                        List.of(problem.group(), problem.task(), problem.kind(), String.valueOf(problem.exitCode())),
                        problem,
                        (first, _) -> first.withCount(first.count() + 1));
            }
        });
        return List.copyOf(alike.values());
    }

    private Optional<JobProblem> overQuota(
            JobExplanation.GroupExplanation group, Map<String, PlacementMetrics> failures) {
        return Optional.ofNullable(failures.get(group.name()))
                .map(PlacementMetrics::quotaExhausted)
                .filter(limits -> !limits.isEmpty())
                .map(limits -> JobProblem.of(
                                ProblemKind.OVER_QUOTA,
                                "The quota %s has no room for %d of its %d allocations: %s"
                                        .formatted(
                                                Problems.quote(state.quotas().nameFor(job.namespace())),
                                                group.waiting(),
                                                group.desired(),
                                                String.join(", ", limits)))
                        .withGroup(group.name())
                        .withCount(group.waiting()));
    }

    private JobProblem noRoom(JobExplanation.GroupExplanation group) {
        String text = job.type().runsOnEveryNode() && group.placed() == 0
                ? "No node can take it"
                : "No node has room for %d of its %d allocations".formatted(group.waiting(), group.desired());
        String rule = group.funnel().stream()
                .filter(it -> it.removed() > 0 && it.left() == 0)
                .map(it -> "; the last are ruled out by " + it.rule())
                .findFirst()
                .orElse("");
        return JobProblem.of(ProblemKind.NO_ROOM, text + rule)
                .withGroup(group.name())
                .withCount(group.waiting());
    }

    private Optional<JobProblem> haltedRestart(String group) {
        return membersOf(group).stream()
                .filter(Allocation::live)
                .findFirst()
                .flatMap(member -> new GroupRestartTurns(state, member, problemFinder.now()).halt())
                .map(turn -> JobProblem.of(
                                ProblemKind.RESTART_HALTED,
                                ("Allocation %s did not become healthy after a restart for a changed template or token, so no other"
                                                + " restarts. Mend or undo the change; if that allocation has ended and is not replaced,"
                                                + " restart another with `steppe alloc restart`")
                                        .formatted(Ids.shorten(turn.allocationId())))
                        .withGroup(group)
                        .withAllocId(turn.allocationId())
                        .withCount(1));
    }

    private Optional<JobProblem> failedDeployment() {
        return Optional.ofNullable(DeploymentRules.currentOf(state, stored))
                .filter(it -> it.status() == Deployment.Status.FAILED)
                .map(it -> JobProblem.of(
                        ProblemKind.DEPLOYMENT_FAILED,
                        "The rollout of version %d failed. Deployment %s: %s"
                                .formatted(it.jobVersion(), Ids.shorten(it.id()), it.statusDescription())));
    }

    /** A rollback is the submission that was written in the very commit in which a deployment failed. */
    private Optional<Deployment> rolledBack() {
        return stored.history().stream()
                .filter(it -> it.cause() == JobVersion.Cause.SUBMISSION)
                .findFirst()
                .flatMap(submission -> state.deployments().ofJob(stored.key()).stream()
                        .filter(it -> it.status() == Deployment.Status.FAILED
                                && it.modifyIndex() == submission.index()
                                && it.jobVersion() < submission.number())
                        .findFirst());
    }
}
