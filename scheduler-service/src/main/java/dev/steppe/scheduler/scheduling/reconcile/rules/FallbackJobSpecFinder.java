package dev.steppe.scheduler.scheduling.reconcile.rules;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the release that a group's new allocations run while the job's current release is held back by a failure. */
public record FallbackJobSpecFinder(StateTableReadAccess state, StoredJob job, String group) {
    /** The release that the last scale chose, or else an older release that still runs, or else the failed one. */
    public long release() {
        return chosenOrRunning().orElse(current());
    }

    /**
     * The release that a scale should choose; empty if the group has only ever had the failed release, and does not run
     * it. The choice is stored with the version, since the scale may stop every allocation that shows it.
     */
    public Optional<Long> forScale() {
        List<Allocation> onCurrentRelease =
                live().filter(it -> it.release() == current()).toList();
        int count = state.jobs().current(job).group(group).orElseThrow().count();
        boolean servesInFull = !onCurrentRelease.isEmpty()
                && onCurrentRelease.stream()
                                .filter(AllocationStatusPredicates::healthy)
                                .count()
                        >= count;
        return chosenOrRunning()
                .or(() -> servesInFull ? Optional.empty() : stableReleases().findFirst())
                .or(() -> onCurrentRelease.stream().findAny().map(Allocation::release));
    }

    /**
     * The release that replaces one known only to a node, or a system job's canary. Empty if the current release awaits its region's turn and
     * there is no other.
     */
    public Optional<Long> lastGood() {
        return chosenOrRunning()
                .filter(release -> !hasFailed(release))
                .or(() -> stableReleases().findFirst())
                .or(() -> Optional.of(current())
                        .filter(_ -> !DeploymentRules.awaitsTurn(DeploymentRules.currentOf(state, job))))
                .or(this::chosenOrRunning);
    }

    /**
     * The job as the newest version of a release has it. A release that has left the history lives on in its
     * allocations.
     */
    public Job jobAt(long release) {
        return job.history().stream()
                .filter(version -> version.release() == release && !version.stop())
                .findFirst()
                .map(version -> state.jobs().at(job, version))
                .or(() -> state.allocations().ofJob(job.key()).stream()
                        .filter(allocation -> allocation.release() == release)
                        .findFirst()
                        .map(state.jobs()::of))
                .orElseGet(() -> state.jobs().at(job, job.current().withRelease(release)));
    }

    /** A scale chooses a failed release only for want of another, which may since have come back. */
    private Optional<Long> chosenOrRunning() {
        return chosenByScale()
                .filter(release -> release != current() && !hasFailed(release))
                .or(this::olderRunningRelease)
                .or(this::chosenByScale);
    }

    private Optional<Long> chosenByScale() {
        return Optional.ofNullable(job.current().serving().get(group))
                .filter(release -> state.releases().exists(job.key(), release));
    }

    /**
     * Several older releases may run after several failures in a row. Then the stable one serves, or else the oldest
     * that has not failed.
     */
    private Optional<Long> olderRunningRelease() {
        List<Long> stable = stableReleases().toList();
        List<Long> older = live().filter(
                        it -> it.release() != current() && !AllocationStatusPredicates.foundUnhealthy(it))
                .map(Allocation::release)
                .distinct()
                .toList();
        return stable.stream()
                .filter(older::contains)
                .findFirst()
                .or(() -> older.stream()
                        .min(Comparator.comparing(this::hasFailed).thenComparing(Comparator.naturalOrder())));
    }

    /**
     * Whether the release's last deployment failed, as far as the deployments that have not been garbage-collected
     * show.
     */
    public boolean hasFailed(long release) {
        return stableReleases().noneMatch(stable -> stable == release)
                && state.deployments().ofJob(job.key()).stream()
                        .filter(it -> it.jobCreateIndex() == job.createIndex()
                                && job.version(it.jobVersion())
                                        .filter(version -> version.release() == release)
                                        .isPresent())
                        .max(Comparator.comparingLong(Deployment::createIndex))
                        .filter(it -> it.status() == Deployment.Status.FAILED)
                        .isPresent();
    }

    /** Newest first. What ran before the job was last stopped does not come back. */
    private Stream<Long> stableReleases() {
        return job.history().stream()
                .takeWhile(version -> !version.stop())
                .filter(JobVersion::stable)
                .map(JobVersion::release)
                .filter(release ->
                        state.releases().spec(job.key(), release).group(group).isPresent());
    }

    /** The group's live allocations, and those that have failed and are about to be rescheduled. */
    private Stream<Allocation> live() {
        return state.allocations().ofJob(job.key()).stream()
                .filter(it -> (it.live()
                                || (it.desired() == DesiredStatus.RUN
                                        && it.lineage().rescheduleAt() != null))
                        && job.owns(it)
                        && !it.foreignRelease()
                        && it.group().equals(group)
                        && !it.canary());
    }

    private long current() {
        return job.current().release();
    }
}
