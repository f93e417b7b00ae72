package dev.steppe.model.protocol;

import dev.steppe.model.Withers;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import java.util.List;

/**
 * An allocation as its agent needs it. Agents store it, so a field that is added must read well when it is missing.
 *
 * @param job the allocation's version of the job, with its own group alone
 * @param release changes when the job's spec does
 * @param knownStatus the status that the scheduler has; an allocation that has ended there is never started
 * @param deploymentId health is reported for this deployment, anew when it changes
 * @param replaces the allocation before this one, then those preempted for it: any on this node must end first
 */
@Withers
public record Assignment(
        String id,
        String name,
        int index,
        Job job,
        long release,
        Grant grant,
        DesiredStatus desiredStatus,
        ClientStatus knownStatus,
        String deploymentId,
        boolean canary,
        boolean noShutdownDelay,
        String previousId,
        List<String> replaces,
        long allocModifyIndex)
        implements AssignmentBuilder.With {

    public TaskGroup group() {
        return job.taskGroups().getFirst();
    }
}
