package dev.steppe.model.job.plugin;

import dev.steppe.model.Problems;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.internal.PluginDriverValidator;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The rules for tasks whose driver is a plug-in, which submission, placement and the agent all apply. */
public final class PluginDriverRules {
    private PluginDriverRules() {}

    public static boolean usedBy(TaskGroup group) {
        return group.tasks().stream().anyMatch(task -> !DriverSchema.isBuiltIn(task.driver()));
    }

    /** Checks each such task against the schemas that nodes offer under its driver's name. One must take it. */
    public static void check(Job job, Map<String, ? extends Collection<DriverSchema>> offered, Problems problems) {
        PluginDriverValidator.check(job, offered, problems);
    }

    public static List<String> errors(DriverSchema schema, TaskGroup group, Task task) {
        return PluginDriverValidator.problemsOf(schema, group, task).errors();
    }

    /** With no cluster to ask, a misspelt built-in driver is an error, and any other unknown one gets a warning. */
    public static void checkOffline(Job job, Problems problems) {
        Map<String, List<DriverSchema>> assumed = new TreeMap<>();
        job.taskGroups().stream()
                .flatMap(group -> group.tasks().stream())
                .map(Task::driver)
                .filter(driver -> !driver.isEmpty() && !PluginDriverValidator.isNearBuiltIn(driver))
                .filter(driver -> !DriverSchema.isBuiltIn(driver))
                .forEach(driver -> assumed.put(driver, List.of()));
        assumed.keySet()
                .forEach(driver -> problems.warn("driver " + Problems.quote(driver)
                        + " is not built in; only a cluster that has its plug-in can check or run the task"));
        check(job, assumed, problems);
    }
}
