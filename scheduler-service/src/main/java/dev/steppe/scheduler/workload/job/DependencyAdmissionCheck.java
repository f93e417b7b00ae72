package dev.steppe.scheduler.workload.job;

import dev.steppe.model.DependencyOrder;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.waiting.DependencyCheck;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Refuses dependencies that could never be met: a cycle, or the completion of a job that does not end. */
@Component
@Order(36)
public record DependencyAdmissionCheck() implements JobAdmissionCheck {
    @Override
    public void check(StateTableReadAccess state, Job job, Problems problems) {
        if (!job.parentId().isEmpty()) {
            Job existing = state.jobs().find(job.key()).orElse(null);
            problems.require(
                    job.dependsOn().equals(existing == null ? List.of() : existing.dependsOn())
                            && job.maxConcurrent() == (existing == null ? 0 : existing.maxConcurrent()),
                    "ParentID",
                    "a child has its parent's depends_on and max_concurrent; change them there");
            return;
        }
        if (job.dependsOn().isEmpty()) {
            return;
        }
        Function<String, Optional<StoredJob>> running = id -> state.jobs()
                .stored(new JobKey(job.namespace(), id))
                .filter(it -> !it.current().stop());
        problems.each(
                "DependsOn",
                job.dependsOn(),
                (dependency, at) -> at.require(
                        dependency.status() != JobDependency.Status.COMPLETE
                                || running.apply(dependency.job())
                                        .map(DependencyCheck::canComplete)
                                        .orElse(true),
                        "Status",
                        "job %s never completes, since it is a service, system, periodic or parameterized job; use status = \"healthy\""
                                .formatted(Problems.quote(dependency.job()))));
        DependencyOrder<String> order = DependencyOrder.of(
                List.of(job.id()),
                id -> id.equals(job.id())
                        ? job.dependsOn().stream().map(JobDependency::job).toList()
                        : running.apply(id).map(StoredJob::dependsOn).orElse(List.of()));
        problems.require(
                order.cycle().isEmpty(),
                "DependsOn",
                "the jobs would wait for each other in a cycle: " + order.describeCycle() + "; remove one depends_on");
    }
}
