package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Why a job's latest version is not scheduled yet.
 *
 * @param stuck someone must act, since a dependency is missing, stopped or has failed
 */
public record JobWait(String reason, boolean stuck) {
    /** Empty unless the job waits. */
    public static Optional<JobWait> of(StateTableReadAccess state, StoredJob job) {
        if (!job.latestWaits()) {
            return Optional.empty();
        }
        JobWait wait = DependencyCheck.unmet(state, state.jobs().governingSpecOf(job))
                .map(it -> it.stuck ? it : it.withStuckAhead(state, job))
                .orElseGet(() -> new JobWait(summaryOf(state, job), false));
        return Optional.of(
                job.held() == null
                        ? wait
                        : new JobWait(
                                "%s; version %d stays until then"
                                        .formatted(wait.reason, job.current().number()),
                                wait.stuck));
    }

    /** A dependency that waits too may itself be stuck, however far down the chain. The nearest such is named. */
    private JobWait withStuckAhead(StateTableReadAccess state, StoredJob job) {
        Set<String> seen = new HashSet<>();
        Deque<Job> toVisit = new ArrayDeque<>(List.of(state.jobs().governingSpecOf(job)));
        while (!toVisit.isEmpty()) {
            for (JobDependency dependency : toVisit.remove().dependsOn()) {
                StoredJob ahead = state.jobs().rows().get(new JobKey(job.key().namespace(), dependency.job()));
                if (ahead == null || !ahead.latestWaits() || !seen.add(dependency.job())) {
                    continue;
                }
                Job spec = state.jobs().governingSpecOf(ahead);
                JobWait cause = DependencyCheck.unmet(state, spec)
                        .filter(JobWait::stuck)
                        .orElse(null);
                if (cause != null) {
                    return new JobWait(
                            "%s; job %s is %s".formatted(reason, Problems.quote(dependency.job()), cause.reason), true);
                }
                toVisit.add(spec);
            }
        }
        return this;
    }

    /** What the job waits for, without looking at any other job's state: cheap enough for a list, and safe for any reader. */
    public static String summaryOf(StateTableReadAccess state, StoredJob job) {
        Job spec = state.jobs().governingSpecOf(job);
        Stream<String> turn = spec.maxConcurrent() > 0 || spec.dependsOn().isEmpty()
                ? Stream.of("its turn under the max_concurrent of " + Problems.quote(job.parentId()))
                : Stream.empty();
        return Stream.concat(spec.dependsOn().stream().map(DependencyCheck::describe), turn)
                .collect(Collectors.joining(" and ", "waiting for ", ""));
    }
}
