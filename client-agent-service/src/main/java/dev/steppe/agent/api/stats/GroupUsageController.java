package dev.steppe.agent.api.stats;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.GroupUsage;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Answers the autoscaler of a first-release scheduler, which takes no reports and asks for a group's figures. */
@RestController
final class GroupUsageController {
    private final AllocationManager allocations;
    private final UsageReporter reporter;

    GroupUsageController(AllocationManager allocations, UsageReporter reporter) {
        this.allocations = allocations;
        this.reporter = reporter;
    }

    @GetMapping(GroupUsage.ROUTE)
    GroupUsage usage(@RequestParam String namespace, @RequestParam String job, @RequestParam String group) {
        JobKey key = new JobKey(namespace, job);
        Map<String, GroupUsage.Figures> figures = new HashMap<>(reporter.present());
        figures.keySet()
                .retainAll(allocations.active().stream()
                        .map(ManagedAllocation::assignment)
                        .filter(it ->
                                it.job().key().equals(key) && it.group().name().equals(group))
                        .map(Assignment::id)
                        .collect(Collectors.toSet()));
        return new GroupUsage(figures);
    }
}
