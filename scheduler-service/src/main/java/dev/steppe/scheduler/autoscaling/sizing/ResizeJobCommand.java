package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Task;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives tasks new sizes, within their {@code scaling} blocks. The result is submitted like any other version of the job,
 * so it passes the same checks and rolls out by the job's {@code update} block.
 */
public record ResizeJobCommand(
        JobKey key, List<NewSize> sizes, IndexCheck check, JobAdmissionCheck admission, String accessorId)
        implements Command<JobWriteResponse> {

    public record NewSize(
            String group, String task, @Nullable SizedResource resource, int value) {
        /** The task, unless it does not exist or cannot take this size. */
        Task require(Job job) {
            String name = "task %s of group %s".formatted(Problems.quote(task), Problems.quote(group));
            Task found = new TaskKey(job.key(), group, task)
                    .in(job)
                    .orElseThrow(() -> Refusal.invalid("the job " + Problems.quote(job.key()) + " has no " + name));
            Optional<String> obstacle = job.stop()
                    ? Optional.of("its job is stopped")
                    : !job.parentId().isEmpty()
                            ? Optional.of("its job is a child of " + Problems.quote(job.parentId()) + "; resize that")
                            : requireResource().obstacle(found, value);
            if (obstacle.isPresent()) {
                throw Refusal.invalid("cannot resize " + name + ": " + obstacle.get());
            }
            return found;
        }

        SizedResource requireResource() {
            if (resource == null) {
                throw Refusal.invalid("Resource is missing; it is CPU or MemoryMB");
            }
            return resource;
        }
    }

    @Override
    public JobWriteResponse decide(Transaction tx) {
        Job job = tx.jobs().require(key);
        check.verify(job.jobModifyIndex());
        if (tx.jobs().requireStored(key).held() != null) {
            throw Refusal.invalid(
                    "a newer version of the job waits for its dependencies, and a resize would drop it; change its file and run it");
        }
        if (job.multiregion() != null) {
            throw Refusal.invalid("a multi-region job has one size in all its regions; change its file and run it");
        }
        Map<TaskKey, Task> resized = new HashMap<>();
        for (NewSize size : sizes) {
            Task task = size.require(job);
            TaskKey name = new TaskKey(key, size.group(), size.task());
            resized.put(name, size.requireResource().set(resized.getOrDefault(name, task), size.value()));
        }
        Job changed = job.mapGroups(group -> group.withTasks(group.tasks().stream()
                .map(task -> resized.getOrDefault(new TaskKey(key, group.name(), task.name()), task))
                .toList()));
        Problems problems = new Problems();
        DeploymentRules.failureOf(tx, key)
                .ifPresent(failure ->
                        problems.warn("the deployment of version %d failed, and this tries that release again"
                                .formatted(failure.jobVersion())));
        return new RegisterJobCommand(
                        changed, new RegisterJobCommand.Options(check, false, 0, null, accessorId), admission, problems)
                .decide(tx);
    }

    @Override
    public boolean sheddable() {
        return true;
    }
}
