package dev.steppe.scheduler.store.schema.usage;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Task;
import java.util.Comparator;
import java.util.Optional;

/** Names a task across its job's versions and allocations. */
public record TaskKey(JobKey job, String group, String task) implements Comparable<TaskKey> {
    private static final Comparator<TaskKey> ORDER =
            Comparator.comparing(TaskKey::job).thenComparing(TaskKey::group).thenComparing(TaskKey::task);

    /** Sorts before every task of the job. */
    public static TaskKey firstOf(JobKey job) {
        return new TaskKey(job, "", "");
    }

    public Optional<Task> in(Job spec) {
        return spec.group(group).flatMap(it -> it.task(task));
    }

    @Override
    public int compareTo(TaskKey other) {
        return ORDER.compare(this, other);
    }
}
