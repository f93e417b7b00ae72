package dev.steppe.model.job;

import dev.steppe.model.Withers;
import java.util.Map;

/** How many of a job's allocations, and of its children, are in each state. */
@Withers
public record JobSummary(
        String jobId,
        String namespace,
        Map<String, Counts> summary,
        Children children,
        long createIndex,
        long modifyIndex)
        implements JobSummaryBuilder.With {

    public record Counts(int queued, int starting, int running, int complete, int failed, int lost, int unknown) {
        public static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0, 0);
    }

    public record Children(int pending, int running, int dead) {
        public static final Children NONE = new Children(0, 0, 0);

        public Children plus(JobStatus status, int jobs) {
            return switch (status) {
                case PENDING -> new Children(pending + jobs, running, dead);
                case RUNNING -> new Children(pending, running + jobs, dead);
                case DEAD -> new Children(pending, running, dead + jobs);
            };
        }
    }

    public JobKey key() {
        return new JobKey(namespace, jobId);
    }

    public Counts of(String group) {
        return summary.getOrDefault(group, Counts.NONE);
    }
}
