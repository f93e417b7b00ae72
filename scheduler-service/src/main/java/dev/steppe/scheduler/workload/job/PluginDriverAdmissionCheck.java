package dev.steppe.scheduler.workload.job;

import dev.steppe.model.Problems;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.plugin.PluginDriverRules;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** A task whose driver is a plug-in must suit the schema of some node, whether that node is up or not. */
@Component
@Order(45)
final class PluginDriverAdmissionCheck implements JobAdmissionCheck {
    @Override
    public void check(StateTableReadAccess state, Job job, Problems problems) {
        checkAgainstNodes(state, job, problems);
    }

    static void checkAgainstNodes(StateTableReadAccess state, Job job, Problems problems) {
        if (job.taskGroups().stream().noneMatch(PluginDriverRules::usedBy)) {
            return;
        }
        Map<String, Set<DriverSchema>> offered = new HashMap<>();
        // A job stays changeable after the last node with its driver has gone. Placement checks it against the next.
        state.jobs().find(job.key()).stream()
                .flatMap(stored -> stored.taskGroups().stream())
                .flatMap(group -> group.tasks().stream())
                .forEach(task -> offered.put(task.driver(), new LinkedHashSet<>()));
        for (NodeIndex.NodeClass nodes : state.nodeIndex().classes()) {
            nodes.sample().drivers().forEach((name, driver) -> {
                if (driver.schema() != null) {
                    offered.computeIfAbsent(name, _ -> new LinkedHashSet<>()).add(driver.schema());
                }
            });
        }
        PluginDriverRules.check(job, offered, problems);
    }
}
