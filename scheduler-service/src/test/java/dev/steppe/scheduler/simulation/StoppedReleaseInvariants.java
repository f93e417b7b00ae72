package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.ScalingEventTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A release that has failed, or whose turn has not come in this region, spreads no further until a person submits it
 * again. Scales, the autoscaler and other regions have no say in that.
 */
final class StoppedReleaseInvariants implements CommitListener {
    private final Map<JobSequenceKey, Stop> stopped;
    private final Set<JobSequenceKey> foundOnNodes;

    /**
     * @param begun false if its turn never came, so that none of it may run
     * @param counted the groups whose counts apply. In a region where the release came to nothing, only a scale's do.
     */
    private record Stop(boolean begun, Predicate<String> counted) {}

    StoppedReleaseInvariants() {
        this(Map.of(), Set.of());
    }

    private StoppedReleaseInvariants(Map<JobSequenceKey, Stop> stopped, Set<JobSequenceKey> foundOnNodes) {
        this.stopped = new HashMap<>(stopped);
        this.foundOnNodes = new HashSet<>(foundOnNodes);
    }

    /** A restore goes back to what was known when the backup was taken. */
    StoppedReleaseInvariants copy() {
        return new StoppedReleaseInvariants(stopped, foundOnNodes);
    }

    boolean holdsBack(StoredJob job) {
        return stopped.containsKey(current(job));
    }

    /** Whether a node turned out to run the allocation's release after a restore. */
    boolean wasFoundOnANode(Allocation it) {
        return foundOnNodes.contains(new JobSequenceKey(it.job(), it.release()));
    }

    boolean countApplies(StoredJob job, String group) {
        Stop stop = stopped.get(current(job));
        return stop == null || stop.counted().test(group);
    }

    @Override
    public void committed(StateCommit commit) {
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation after = edit.after();
            if (after != null
                    && (edit.before() == null
                            ? after.status() == ClientStatus.PENDING
                                    && !after.evalId().isEmpty()
                            : edit.before().release() != after.release())) {
                checkSpread(commit.before(), edit.before(), after);
            }
        }
        // In this order, since the commit that fails a deployment may also revert its job.
        commit.edits(DeploymentTable.TABLE).stream()
                .filter(edit -> edit.after() != null && edit.before() != null)
                .filter(edit -> edit.before().status() != edit.latest().status())
                .forEach(edit -> noteStatus(commit.before(), edit.latest()));
        for (RowEdit<JobKey, StoredJob> edit : commit.edits(JobTable.TABLE)) {
            JobVersion version = edit.latest().current();
            if (version.index() == commit.index() && version.cause() == JobVersion.Cause.SUBMISSION) {
                noteSubmission(commit, edit.latest());
            }
        }
        // A release that a node turns out to run had its turn in the history that was lost.
        commit.edits(AllocationTable.TABLE).stream()
                .map(RowEdit::latest)
                .filter(Allocation::stray)
                .map(it -> new JobSequenceKey(it.job(), it.release()))
                .forEach(release -> {
                    foundOnNodes.add(release);
                    stopped.computeIfPresent(release, (_, stop) -> new Stop(true, stop.counted()));
                });
        for (RowEdit<?, ScalingEventTable.ScalingEventRow> edit : commit.edits(ScalingEventTable.TABLE)) {
            if (edit.before() == null && edit.latest().event().count() != null) {
                noteScale(
                        commit.after().jobs().requireStored(edit.latest().job()),
                        edit.latest().group());
            }
        }
    }

    private void noteSubmission(StateCommit commit, StoredJob job) {
        boolean waits = commit.edits(DeploymentTable.TABLE).stream()
                .anyMatch(edit -> edit.before() == null && edit.latest().multiregion());
        if (!waits) {
            stopped.remove(current(job));
        } else if (job.current().release() == commit.index()) {
            stopped.put(current(job), new Stop(false, _ -> false));
        } else {
            stopped.computeIfPresent(current(job), (_, stop) -> new Stop(stop.begun(), _ -> false));
        }
    }

    private void noteScale(StoredJob job, String group) {
        stopped.computeIfPresent(
                current(job), (_, stop) -> new Stop(stop.begun(), stop.counted().or(group::equals)));
    }

    private void noteStatus(ClusterState before, Deployment deployment) {
        before.jobs()
                .stored(deployment.jobKey())
                .filter(job -> job.createIndex() == deployment.jobCreateIndex())
                .flatMap(job -> job.version(deployment.jobVersion()))
                .ifPresent(version -> {
                    JobSequenceKey release = new JobSequenceKey(deployment.jobKey(), version.release());
                    if (deployment.status() == Deployment.Status.FAILED && !version.stable()) {
                        boolean placedAny =
                                deployment.taskGroups().values().stream().anyMatch(it -> it.placedAllocs() > 0);
                        stopped.putIfAbsent(release, new Stop(true, _ -> placedAny || !deployment.multiregion()));
                    } else if (deployment.status() == Deployment.Status.RUNNING) {
                        stopped.remove(release);
                    }
                });
    }

    private void checkSpread(ClusterState before, @Nullable Allocation updated, Allocation it) {
        Stop stop = stopped.get(new JobSequenceKey(it.job(), it.release()));
        boolean takesOverFromItsOwn = before.allocations()
                .find(it.lineage().previousId())
                .filter(previous -> updated == null && previous.release() == it.release())
                .isPresent();
        if (stop == null || takesOverFromItsOwn) {
            return;
        }
        require(stop.begun(), "a release runs in a region before its turn", it);
        StoredJob job = before.jobs().requireStored(it.job());
        boolean anotherServes = before.allocations().ofJob(it.job()).stream()
                .filter(other -> job.owns(other) && other.group().equals(it.group()))
                .filter(other -> CommitInvariants.holdsItsName(other) && !other.canary())
                // What was found unhealthy does not serve, and a spec that only a node vouches for is never placed.
                .filter(other -> other.health().map(Health::healthy).orElse(true) && other.release() > 0)
                .anyMatch(other -> !stopped.containsKey(new JobSequenceKey(other.job(), other.release())));
        require(!anotherServes || !onRecord(before, job, it.release()), "a failed release spreads", it);
    }

    /** The verdict on a release that has been superseded lasts only until its deployment is collected. */
    private static boolean onRecord(ClusterState state, StoredJob job, long release) {
        return release == job.current().release()
                || state.deployments().ofJob(job.key()).stream()
                        .filter(it -> it.status() == Deployment.Status.FAILED)
                        .flatMap(it -> job.version(it.jobVersion()).stream())
                        .anyMatch(version -> version.release() == release);
    }

    private static JobSequenceKey current(StoredJob job) {
        return new JobSequenceKey(job.key(), job.current().release());
    }
}
