package dev.steppe.scheduler.workload.diff;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.api.wire.EvaluationView;
import dev.steppe.scheduler.api.wire.PlacementMetricsView;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.scheduling.reconcile.result.DesiredGroupUpdates;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.workload.allocation.AllocationViews;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.launch.CronSchedule;
import dev.steppe.scheduler.workload.waiting.ChildJobQueue;
import dev.steppe.scheduler.workload.waiting.DependencyCheck;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What submitting a job would do, found by the real scheduling function on a state that is then thrown away. */
@JsonTypeName("DryRun")
record JobPlanDryRun(
        Annotations annotations,
        @Nullable Map<String, PlacementMetricsView> failedTgAllocs,
        @Nullable List<EvaluationView> createdEvals,
        @Nullable JobDiff diff,
        long jobModifyIndex,
        @Nullable Instant nextPeriodicLaunch,
        String warnings,
        long index) {

    @JsonTypeName("DryRunAnnotations")
    record Annotations(
            Map<String, DesiredGroupUpdates> desiredTgUpdates,
            @Nullable List<AllocationViews.AllocationListStub> preemptedAllocs) {}

    /** @param problems the problems found while reading the job, to which the admission check adds */
    record DryRunRequest(Job job, boolean withDiff, JobAdmissionCheck admission, Problems problems) {}

    static JobPlanDryRun of(DryRunRequest request, ClusterState state, Instant now, RandomGenerator random) {
        Job existing = state.jobs().find(request.job().key()).orElse(null);
        Job submitted =
                existing == null ? request.job() : RegisterJobCommand.inheritingFrom(existing, request.job(), false);
        Transaction tx = new Transaction(state, now, random);
        // A dry run is allowed even while the cluster rejects job registrations.
        tx.put(tx.schedulerConfig().current().withRejectJobRegistration(false));
        Job job = request.admission().admit(tx, submitted, request.problems());
        request.problems().refuseIfAny("invalid job");

        DeploymentRules.failureOf(state, job.key())
                .filter(_ -> existing != null && existing.spec().equals(job.spec()))
                .ifPresent(failed -> request.problems()
                        .warn(
                                "the job is unchanged, but the deployment of version %d failed, so running it makes a new version and tries again"
                                        .formatted(failed.jobVersion())));
        Job latest = state.jobs().stored(job.key()).map(state.jobs()::latest).orElse(null);
        Evaluation evaluation = tx.evaluate(DeploymentRules.submit(tx, asItWouldRun(job)), Trigger.JOB_REGISTER);
        // The plan is of what happens once the wait is over.
        StoredJob planned = tx.put(tx.jobs().requireStored(job.key()).withWaiting(false));
        warnOfWaits(state, job, request.problems());
        if (BatchProgress.isOrdered(job)) {
            new BatchProgress(tx, planned).describeWaits().values().forEach(request.problems()::warn);
        }
        long start = System.nanoTime();
        SchedulingResult result = Scheduler.schedule(tx.preview(), evaluation, now, random.nextLong());
        Map<String, PlacementMetricsView> failures = PlacementMetricsView.ofFailures(
                result.failures(), job.taskGroups(), Duration.ofNanos(System.nanoTime() - start));
        MoveWarnings.add(tx.preview(), evaluation, now, random.nextLong(), request.problems());
        List<EvaluationView> created = new ArrayList<>();
        result.plan().followUps().forEach(it -> created.add(EvaluationView.of(tx, tx.put(it))));
        if (!failures.isEmpty()) {
            created.add(EvaluationView.of(tx, tx.put(result.blockedFollowUp(evaluation, tx.newId())), failures));
        }
        long index = state.jobs().modifyIndexOf(job.key());
        return new JobPlanDryRun(
                new Annotations(result.updates(), JobDiff.orNull(preemptedAllocations(state, result))),
                failures.isEmpty() ? null : failures,
                JobDiff.orNull(created),
                request.withDiff() ? JobDiffer.annotated(latest, job, result.updates()) : null,
                index,
                CronSchedule.nextLaunch(job, now).orElse(null),
                request.problems().warningText(),
                index);
    }

    private static void warnOfWaits(ClusterState state, Job job, Problems problems) {
        StoredJob stored = state.jobs().rows().get(job.key());
        if (stored == null
                || stored.waiting()
                || job.launchesChildren()
                || JobVersionWriter.isNewRelease(state, stored, job.spec())) {
            DependencyCheck.unmet(state, job)
                    .ifPresent(wait -> problems.warn((job.launchesChildren() ? "its launches" : "this release")
                            + " would be held, " + wait.reason()));
        }
        if (stored != null
                && stored.held() != null
                && !state.jobs().latest(stored).spec().equals(job.spec())) {
            problems.warn("this replaces version %d, which is held and has not run"
                    .formatted(stored.latest().number()));
        }
        if (job.launchesChildren() && (job.maxConcurrent() > 0 || state.jobs().queueLength(job.key()) > 0)) {
            problems.warn(new ChildJobQueue(state, job.key()).describe(job));
        }
    }

    /** A periodic or parameterized job runs nothing itself, so the answer is about one of its children. */
    private static Job asItWouldRun(Job job) {
        return job.withPeriodic(null).withDispatched(job.parameterizedJob() != null);
    }

    private static List<AllocationViews.AllocationListStub> preemptedAllocations(
            ClusterState state, SchedulingResult result) {
        return result.plan().placements().stream()
                .flatMap(step -> step.allocation().lineage().preempted().stream())
                .map(id -> AllocationViews.stub(state, state.allocations().require(id)))
                .toList();
    }
}
