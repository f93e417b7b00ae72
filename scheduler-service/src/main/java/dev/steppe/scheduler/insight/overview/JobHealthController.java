package dev.steppe.scheduler.insight.overview;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.insight.explain.JobHealthSummarizer;
import dev.steppe.scheduler.insight.explain.report.JobHealth;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.job.LostJobPlaceholderViews;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The routes that give jobs with their health. They never block, since health also changes with time alone. */
@RestController
final class JobHealthController {
    private final JobHealthCensus census;

    JobHealthController(JobHealthCensus census) {
        this.census = census;
    }

    @GetMapping("/v1/steppe/jobs")
    Stream<JobHealth> list(ApiRequest query) {
        ClusterState state = LostJobPlaceholderViews.shownIn(query.state(), _ -> true);
        JobHealthSummarizer summarizer = census.summarizer(state);
        String search = query.text("search").toLowerCase(Locale.ROOT);
        String kind = oneOf(
                "kind",
                query.text("kind"),
                List.of("service", "batch", "system", "sysbatch", "periodic", "parameterized"));
        String condition = oneOf(
                "condition",
                query.text("condition"),
                Stream.of(JobHealth.JobCondition.values()).map(Json::name).toList());
        ResumableOrderedRows<StoredJob> jobs = ResumableOrderedRows.ofJobs(
                        state.jobs().rows(), query.namespace(), query.prefix())
                .where(query.throttled(job -> query.maySee(job.key().namespace())
                        && (search.isEmpty()
                                || Stream.of(
                                                job.key().id(),
                                                state.jobs().specOf(job).name())
                                        .anyMatch(it ->
                                                it.toLowerCase(Locale.ROOT).contains(search)))
                        && (kind.isEmpty()
                                || kind.equals(
                                        JobHealthSummarizer.kindOf(state.jobs().current(job))))
                        && (condition.isEmpty()
                                || condition.equals(Json.name(summarizer.of(job).condition())))));
        return query.page(
                jobs,
                job -> query.rights().has(AclCapability.READ_JOB, job.key().namespace())
                        ? summarizer.of(job)
                        : summarizer.of(job).withProblems(List.of()),
                job -> state.jobs().current(job));
    }

    @GetMapping("/v1/steppe/job/{id}/health")
    JobHealth read(@PathVariable String id, ApiRequest query) {
        ClusterState state = LostJobPlaceholderViews.shownIn(query.state(), query.job(id)::equals);
        return census.summarizer(state).of(state.jobs().requireStored(query.job(id)));
    }

    private static String oneOf(String parameter, String value, List<String> values) {
        if (!value.isEmpty() && !values.contains(value)) {
            throw Refusal.invalid("the parameter %s must be one of %s, but is %s"
                    .formatted(parameter, String.join(", ", values), Problems.quote(value)));
        }
        return value;
    }
}
