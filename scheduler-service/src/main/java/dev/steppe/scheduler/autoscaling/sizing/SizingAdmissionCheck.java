package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.Task;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.autoscaling.policy.SizingStrategy;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.StatelessJobSpecCheck;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** For a task with a {@code scaling} block: warns of settings that have no effect, and of a size that its history speaks against. */
@Component
@Order(11)
final class SizingAdmissionCheck implements StatelessJobSpecCheck, JobAdmissionCheck {
    private final TaskSizer sizer;

    SizingAdmissionCheck(UsageSettings settings) {
        this.sizer = new TaskSizer(settings.minHistory());
    }

    @Override
    public void check(Job job, Problems problems) {
        problems.each(
                "TaskGroups",
                job.taskGroups(),
                (group, inGroup) -> inGroup.each(
                        "Tasks",
                        group.tasks(),
                        (task, inTask) -> inTask.each(
                                "ScalingPolicies", task.scalingPolicies(), SizingAdmissionCheck::warnOfSettings)));
    }

    @Override
    public void check(StateTableReadAccess state, Job job, Problems problems) {
        problems.each(
                "TaskGroups",
                job.taskGroups(),
                (group, inGroup) -> inGroup.each("Tasks", group.tasks(), (task, here) -> {
                    if (!task.scalingPolicies().isEmpty()) {
                        warnOfSize(
                                state, new TaskKey(job.key(), group.name(), task.name()), task, here.at("Resources"));
                    }
                }));
    }

    private static void warnOfSettings(ScalingPolicy policy, Problems here) {
        Problems faults = new Problems();
        var _ = SizingStrategy.read(policy, faults);
        faults.errors().forEach(fault -> here.at("Policy").warn("a setting has no effect: " + fault));
    }

    private void warnOfSize(StateTableReadAccess state, TaskKey key, Task task, Problems here) {
        for (SizeProposal proposal : sizer.propose(key.group(), task, StoredUsageHistory.of(state, key))) {
            boolean dismissed = Recommendation.find(state, key, proposal.resource())
                    .filter(it -> it.dismissed() && it.current() == proposal.current())
                    .isPresent();
            if (proposal.isChange() && proposal.resource().policyOf(task).isPresent() && !dismissed) {
                here.at(Json.name(proposal.resource())).warn(proposal.describe());
            }
        }
    }
}
