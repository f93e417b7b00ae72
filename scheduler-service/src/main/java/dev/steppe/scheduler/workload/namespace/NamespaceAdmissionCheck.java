package dev.steppe.scheduler.workload.namespace;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Sidecar;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** A job's namespace must exist, and must allow its drivers. */
@Component
@Order(30)
final class NamespaceAdmissionCheck implements JobAdmissionCheck {
    @Override
    public void check(StateTableReadAccess state, Job job, Problems problems) {
        Namespace namespace = state.namespaces().find(job.namespace()).orElse(null);
        if (namespace == null) {
            problems.at("Namespace")
                    .error("the job is in nonexistent namespace %s; create it with \"namespace apply\""
                            .formatted(Problems.quote(job.namespace())));
            return;
        }
        Namespace.Capabilities capabilities = namespace.capabilities();
        if (capabilities != null) {
            problems.each(
                    "TaskGroups",
                    job.taskGroups(),
                    (group, here) -> here.each(
                            "Tasks",
                            group.tasks(),
                            (task, at) -> at.require(
                                    capabilities.allows(task.driver()) || Sidecar.isRunBy(task),
                                    "Driver",
                                    "used task driver %s is not allowed in namespace %s"
                                            .formatted(
                                                    Problems.quote(task.driver()), Problems.quote(job.namespace())))));
        }
    }
}
