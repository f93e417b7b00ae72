package dev.steppe.scheduler.insight.explain.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.json.UnixNanos;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a job fares, in a few words and numbers. {@code docs/how-to/explain.md} describes each field.
 *
 * @param problems empty for a caller who may list the job but not read it
 */
@Withers
public record JobHealth(
        String id,
        String name,
        String namespace,
        String parentId,
        String kind,
        int priority,
        @UnixNanos Instant submitTime,
        JobCondition condition,
        List<JobProblem> problems,
        Map<String, GroupHealth> groups,
        JobSummary.Children launches,
        @Nullable Instant nextLaunch)
        implements JobHealthBuilder.With {

    /** From the worst to the best. */
    public enum JobCondition {
        /** Nothing of it is up, or it has ended and some of its work failed. */
        FAILED,
        DEGRADED,
        WAITING,
        @JsonProperty("rolled-back")
        ROLLED_BACK,
        STARTING,
        HEALTHY,
        COMPLETE,
        STOPPED;

        public boolean needsAttention() {
            return compareTo(STARTING) < 0;
        }
    }

    /** The group's places, each counted once: a failure that has been made good does not show. */
    public record GroupHealth(int up, int starting, int failing, int waiting, int complete) {}
}
