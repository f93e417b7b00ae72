package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.usage.UnstoredUsageHistory;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/** Sizes a job's tasks from all the history that this scheduler has, stored or not. */
@Component
public final class JobSizer {
    private final UnstoredUsageHistory unstored;
    private final StateReplica replica;
    private final UsageSettings settings;
    private final InstantSource clock;

    JobSizer(UnstoredUsageHistory unstored, StateReplica replica, UsageSettings settings, InstantSource clock) {
        this.unstored = unstored;
        this.replica = replica;
        this.settings = settings;
        this.clock = clock;
    }

    /** A line for each change that the job's history calls for. A child job has its parent's. */
    public List<String> notes(StateTableReadAccess state, JobKey key) {
        return state.jobs().find(key).filter(job -> !job.stop()).map(job -> measuredAs(state, job)).stream()
                .flatMap(job -> new TaskSizer(settings.minHistory()).propose(job, histories(job)).stream())
                .filter(SizeProposal::isChange)
                .map(it -> "For task %s of group %s, %s"
                        .formatted(Problems.quote(it.task()), Problems.quote(it.group()), it.describe()))
                .toList();
    }

    Function<TaskKey, UsageHistory> histories(Job job) {
        return unstored.ofJob(replica::state, job, clock.instant());
    }

    /** The job under which this one's history is kept: its parent, if it has one. */
    static Job measuredAs(StateTableReadAccess state, Job job) {
        return state.jobs().find(new JobKey(job.namespace(), job.parentId())).orElse(job);
    }
}
