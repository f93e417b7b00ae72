package dev.steppe.model.job.internal;

import dev.steppe.model.DependencyOrder;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ParameterizedJob;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules for what makes work wait its turn: {@code depends_on}, {@code after} and {@code max_concurrent}. */
final class OrderingValidator {
    private OrderingValidator() {}

    static void check(Job job, Problems here) {
        checkDependencies(job, here);
        if (job.taskGroups().stream().anyMatch(group -> !group.after().isEmpty())) {
            checkGroupOrder(job, here);
        }
        ParameterizedJob parameters = job.parameterizedJob();
        if (parameters != null) {
            Problems block = here.at("ParameterizedJob");
            block.requireRange("MaxConcurrent", parameters.maxConcurrent(), 0, Limits.WAITING_DISPATCHES);
            block.require(
                    parameters.maxConcurrent() == 0 || job.periodic() == null,
                    "MaxConcurrent",
                    "cannot limit a periodic job, whose dispatches never end; use prohibit_overlap");
        }
    }

    private static void checkDependencies(Job job, Problems here) {
        here.require(
                job.dependsOn().size() <= Limits.RULES_PER_LIST,
                "DependsOn",
                "a job can have at most " + Limits.RULES_PER_LIST);
        Set<String> names = new HashSet<>();
        here.each("DependsOn", job.dependsOn(), (dependency, at) -> {
            JobValidator.checkUniqueName(dependency.job(), "dependency", names, at.at("Job"));
            at.require(!dependency.job().equals(job.id()), "Job", "a job cannot depend on itself, which is a cycle");
        });
    }

    private static void checkGroupOrder(Job job, Problems here) {
        Map<String, List<String>> after = new LinkedHashMap<>();
        job.taskGroups().forEach(group -> after.put(group.name(), group.after()));
        here.each("TaskGroups", job.taskGroups(), (group, at) -> {
            at.require(
                    group.after().isEmpty() || job.type() == JobType.BATCH,
                    "After",
                    "orders only the groups of a batch job; to wait for another job, use depends_on");
            group.after().stream()
                    .filter(name -> !after.containsKey(name))
                    .findFirst()
                    .ifPresent(name -> at.at("After")
                            .error("the job has no group " + Problems.quote(name)
                                    + Spelling.didYouMean(name, after.keySet())));
        });
        DependencyOrder<String> order = DependencyOrder.of(after.keySet(), name -> after.getOrDefault(name, List.of()));
        here.require(
                order.cycle().isEmpty(),
                "TaskGroups",
                "the groups' after lists form a cycle, so none of them could start: " + order.describeCycle());
    }
}
