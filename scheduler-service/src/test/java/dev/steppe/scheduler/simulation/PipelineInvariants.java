package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.waiting.WaitingJobWatcher;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Work that must wait for a dependency, an earlier group or a turn does wait, and no longer than it must. */
final class PipelineInvariants implements CommitListener {
    /** The groups that have been complete. A plan made then may be applied after a scale has added work to them. */
    private final Set<List<Object>> completed = new HashSet<>();

    @Override
    public void committed(StateCommit commit) {
        Set<JobKey> touched = new HashSet<>();
        Set<JobKey> found = new HashSet<>();
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            touched.add(edit.latest().job());
            if (edit.latest().stray()) {
                found.add(edit.latest().job());
            }
        }
        commit.edits(JobTable.TABLE).forEach(edit -> touched.add(edit.key()));
        touched.forEach(job -> noteCompleted(commit.before(), job));
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation it = edit.after();
            if (it != null
                    && it.live()
                    && !it.evalId().isEmpty()
                    && (edit.before() == null || edit.before().release() != it.release())) {
                checkStart(commit.before(), it);
            }
        }
        for (RowEdit<JobKey, StoredJob> edit : commit.edits(JobTable.TABLE)) {
            // What a node turns out to run has had its turn in a history that was lost.
            if (edit.after() != null && !found.contains(edit.key())) {
                checkJob(commit, edit.before(), edit.after());
            }
        }
    }

    /** At a quiet moment, whatever waits has a reason to. */
    static void checkAtRest(ClusterState state) {
        for (StoredJob job : state.jobs().all()) {
            if (!job.latestWaits()) {
                continue;
            }
            Job rules = rulesOf(state, job);
            boolean met = rules.dependsOn().stream().allMatch(it -> isSurelyMet(state, it));
            if (job.parentId().isEmpty()) {
                require(!met, "a job waits although its dependencies are met", job);
            } else if (met
                    && olderWaiting(state, job).findAny().isEmpty()
                    && !state.nodeCredentials().recovering()) {
                require(
                        rules.maxConcurrent() > 0 && occupants(state, job).size() >= rules.maxConcurrent(),
                        "a dispatch waits although there is room",
                        job);
            }
        }
        WaitingJobWatcher fresh = new WaitingJobWatcher();
        fresh.begin(state, Instant.EPOCH);
        fresh.act(state, Instant.EPOCH, new StateCommandSubmitter() {
            @Override
            public <R> CompletableFuture<R> submit(Command<R> command) {
                throw new AssertionError("a wait is over, and only a new leader would notice: " + command);
            }
        });
    }

    /** Whether the group has not begun, and one that it is after is not complete. */
    static boolean isGated(ClusterState state, StoredJob job, TaskGroup group) {
        Job spec = state.jobs().current(job);
        return members(state, job, group.name()).findAny().isEmpty()
                && group.after().stream()
                        .map(name -> spec.group(name).orElseThrow())
                        .anyMatch(earlier -> !isFilled(state, job, earlier, CommitInvariants::finished)
                                || isGated(state, job, earlier));
    }

    private void noteCompleted(ClusterState state, JobKey key) {
        state.jobs()
                .stored(key)
                .filter(job -> job.type() == JobType.BATCH)
                .ifPresent(job -> state.jobs().current(job).taskGroups().stream()
                        .filter(group ->
                                isFilled(state, job, group, CommitInvariants::finished) && !isGated(state, job, group))
                        .forEach(group ->
                                completed.add(List.of(key, job.current().release(), group.name()))));
    }

    private void checkStart(ClusterState before, Allocation it) {
        StoredJob job = before.jobs().requireStored(it.job());
        require(
                !job.waiting() && (job.held() == null || job.held().release() != it.release()),
                "a release runs while it waits",
                it);
        require(
                job.status() != JobStatus.DEAD || rulesOf(before, job).maxConcurrent() == 0,
                "a dispatch runs without a turn",
                it);
        if (members(before, job, it.group()).findAny().isEmpty()) {
            for (String earlier : before.releases().groupOf(it).after()) {
                require(
                        completed.contains(List.of(it.job(), it.release(), earlier)),
                        "a group starts before one that it is after is complete",
                        it);
            }
        }
    }

    private static void checkJob(StateCommit commit, @Nullable StoredJob before, StoredJob job) {
        ClusterState state = commit.after();
        if (before != null && before.held() != null && job.held() == null) {
            boolean rolledBack = commit.edits(DeploymentTable.TABLE).stream()
                    .anyMatch(edit -> edit.latest().status() == Deployment.Status.FAILED);
            require(job.current().cause() != JobVersion.Cause.SCALING && !rolledBack, "a held release is lost", job);
        }
        if (before == null && job.waiting() && !job.parentId().isEmpty()) {
            require(
                    state.evaluations().openOf(job.key()).stream().noneMatch(it -> it.createIndex() == commit.index()),
                    "a dispatch that waits is evaluated",
                    job);
        }
        if (!isScheduled(job) || job.launchesChildren()) {
            return;
        }
        Job rules = rulesOf(state, job);
        boolean starts = before == null || !isScheduled(before);
        boolean replaces = !starts
                && job.parentId().isEmpty()
                && before.current().release() != job.current().release()
                && !isRevert(commit, before, job);
        if (starts || replaces) {
            // A rollback leaves a held version in place, so it is the current one's dependencies that count.
            List<JobDependency> dependencies =
                    job.parentId().isEmpty() ? state.jobs().specOf(job).dependsOn() : rules.dependsOn();
            dependencies.forEach(it -> require(
                    mayBeMet(commit.before(), it),
                    "a release starts before its dependencies are met",
                    List.of(job, it)));
        }
        boolean takesPlace = !job.parentId().isEmpty() && isActive(job) && (before == null || !isActive(before));
        if (takesPlace && rules.maxConcurrent() > 0) {
            require(
                    occupants(state, job).size() <= rules.maxConcurrent(),
                    "more dispatches run than the cap allows",
                    job);
            require(!state.nodeCredentials().recovering(), "a dispatch starts before the nodes have reported", job);
            require(olderWaiting(state, job).findAny().isEmpty(), "a dispatch overtakes an earlier one", job);
        }
    }

    private static boolean isRevert(StateCommit commit, StoredJob before, StoredJob job) {
        Job spec = commit.after().jobs().specOf(job).mapGroups(group -> group.withCount(0));
        return before.history().stream()
                .map(version ->
                        commit.before().jobs().at(before, version).spec().mapGroups(group -> group.withCount(0)))
                .anyMatch(spec::equals);
    }

    /** What is necessary for a dependency to be met. */
    private static boolean mayBeMet(ClusterState state, JobDependency dependency) {
        StoredJob job = state.jobs().rows().get(SampleData.key(dependency.job()));
        if (job == null || !isScheduled(job) || job.held() != null) {
            return false;
        }
        Predicate<Allocation> good = it -> (job.type().runsToCompletion() && CommitInvariants.finished(it))
                || (dependency.status() == JobDependency.Status.HEALTHY
                        && CommitInvariants.holdsItsName(it)
                        && it.health().map(Health::healthy).orElse(it.status() == ClientStatus.RUNNING));
        if (job.launchesChildren()) {
            return dependency.status() == JobDependency.Status.HEALTHY;
        }
        return job.type().runsOnEveryNode()
                ? state.allocations().ofJob(job.key()).stream()
                        .anyMatch(good.and(it -> it.release() == job.current().release()))
                : state.jobs().current(job).taskGroups().stream().allMatch(group -> isFilled(state, job, group, good));
    }

    /** What is sufficient. */
    private static boolean isSurelyMet(ClusterState state, JobDependency dependency) {
        return mayBeMet(state, dependency)
                && (dependency.job().equals("migrate")
                        || (dependency.job().equals("db")
                                && state.jobs()
                                                .require(SampleData.key("db"))
                                                .taskGroups()
                                                .getFirst()
                                                .count()
                                        > 0
                                && state.allocations().ofJob(SampleData.key("db")).stream()
                                        .filter(Allocation::live)
                                        .allMatch(it -> it.health().isPresent())
                                && state.deployments()
                                        .latestOf(SampleData.key("db"))
                                        .filter(it -> it.status() == Deployment.Status.SUCCESSFUL)
                                        .isPresent()))
                && (dependency.status() == JobDependency.Status.COMPLETE
                        || dependency.job().equals("db"));
    }

    private static boolean isFilled(ClusterState state, StoredJob job, TaskGroup group, Predicate<Allocation> good) {
        Set<Integer> filled = members(state, job, group.name())
                .filter(good)
                .map(Allocation::index)
                .collect(Collectors.toSet());
        return IntStream.range(0, group.count()).allMatch(filled::contains);
    }

    private static Stream<Allocation> members(ClusterState state, StoredJob job, String group) {
        return state.allocations().ofJob(job.key()).stream()
                .filter(it ->
                        it.release() == job.current().release() && it.group().equals(group));
    }

    private static Job rulesOf(ClusterState state, StoredJob job) {
        return state.jobs()
                .find(SampleData.key(job.parentId()))
                .orElseGet(() -> state.jobs().latest(job));
    }

    /** The siblings that have a turn, or a task that may still run. */
    private static Set<JobKey> occupants(ClusterState state, StoredJob child) {
        return Stream.concat(
                        state.jobs().all().stream()
                                .filter(PipelineInvariants::isActive)
                                .map(StoredJob::key),
                        state.allocations().all().stream()
                                .filter(it -> !it.status().ended())
                                .map(Allocation::job))
                .filter(key -> key.id().startsWith(child.parentId() + "/"))
                .collect(Collectors.toSet());
    }

    private static Stream<StoredJob> olderWaiting(ClusterState state, StoredJob child) {
        return state.jobs().all().stream()
                .filter(it -> it.waiting()
                        && it.parentId().equals(child.parentId())
                        && it.createIndex() < child.createIndex());
    }

    private static boolean isScheduled(StoredJob job) {
        return !job.waiting() && !job.current().stop();
    }

    private static boolean isActive(StoredJob job) {
        return !job.waiting() && job.status() != JobStatus.DEAD;
    }
}
