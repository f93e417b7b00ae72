package dev.steppe.scheduler.workload.job;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.model.job.JobSummary;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.job.JobSummaryTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The routes that list and read jobs. */
@RestController
final class JobReadController {

    record SubmissionView(
            @JsonUnwrapped JobSubmission submission,
            String jobId,
            String namespace,
            long version,
            long jobModifyIndex) {}

    @GetMapping("/v1/jobs")
    Stream<JobViews.JobListStub> list(ApiRequest query) {
        ClusterState state = LostJobPlaceholderViews.shownIn(
                query.await(
                        BlockingQueryWatchScope.of(JobTable.TABLE), BlockingQueryWatchScope.of(JobSummaryTable.TABLE)),
                _ -> true);
        ResumableOrderedRows<StoredJob> jobs = ResumableOrderedRows.ofJobs(
                        state.jobs().rows(), query.namespace(), query.prefix())
                .where(job -> query.maySee(job.key().namespace()));
        boolean withMeta = query.flag("meta");
        return query.page(
                jobs,
                job -> JobViews.stub(state, job, withMeta),
                job -> state.jobs().latest(job));
    }

    @GetMapping("/v1/job/{id}")
    JobViews.JobView job(@PathVariable String id, ApiRequest query) {
        ClusterState state = LostJobPlaceholderViews.shownIn(
                query.await(BlockingQueryWatchScope.of(JobTable.TABLE, query.job(id))), query.job(id)::equals);
        return JobViews.full(state, state.jobs().latest(state.jobs().requireStored(query.job(id))));
    }

    @GetMapping("/v1/job/{id}/summary")
    JobSummary summary(@PathVariable String id, ApiRequest query) {
        return LostJobPlaceholderViews.shownIn(
                        query.await(BlockingQueryWatchScope.of(JobSummaryTable.TABLE, query.job(id))),
                        query.job(id)::equals)
                .summaries()
                .require(query.job(id));
    }

    @GetMapping("/v1/job/{id}/submission")
    SubmissionView submission(@PathVariable String id, ApiRequest query) {
        if (query.text("version").isEmpty()) {
            throw Refusal.invalid("name the job's version, as in ?version=0");
        }
        JobKey key = query.job(id);
        long version = query.number("version");
        JobSubmissionTable.JobSubmissionRow row = query.await(BlockingQueryWatchScope.of(JobTable.TABLE, key))
                .submissions()
                .find(key, version)
                .orElseThrow(() -> Refusal.notFound("job source", key));
        return new SubmissionView(row.submission(), key.id(), key.namespace(), version, row.index());
    }
}
