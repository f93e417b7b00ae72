package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.Optional;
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
                .orElseGet(() -> new JobWait(summaryOf(state, job), false));
        return Optional.of(
                job.held() == null
                        ? wait
                        : new JobWait(
                                "%s; version %d stays until then"
                                        .formatted(wait.reason, job.current().number()),
                                wait.stuck));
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
