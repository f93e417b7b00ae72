package dev.steppe.agent.api.stats;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.model.json.UnixNanos;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves the resource usage of the host and of each allocation. */
@RestController
final class StatsController {
    private final AllocationManager allocations;
    private final TaskStatsCollector tasks;
    private final HostStatsCollector host;

    record TaskStats(
            ResourceUsage resourceUsage,
            @Nullable Map<Long, ResourceUsage> pids,
            @UnixNanos Instant timestamp) {}

    record AllocationStats(
            ResourceUsage resourceUsage,
            Map<String, TaskStats> tasks,
            @UnixNanos Instant timestamp) {}

    StatsController(AllocationManager allocations, TaskStatsCollector tasks, HostStatsCollector host) {
        this.allocations = allocations;
        this.tasks = tasks;
        this.host = host;
    }

    @GetMapping("/v1/client/stats")
    HostStatsCollector.HostStats host() throws IOException {
        return host.read();
    }

    @GetMapping("/v1/client/allocation/{id}/stats")
    AllocationStats allocation(@PathVariable String id, @RequestParam(defaultValue = "") String task) {
        ManagedAllocation allocation = allocations.require(id);
        Instant now = Instant.now();
        Map<String, TaskStats> byTask = new TreeMap<>();
        for (TaskHookContext measured :
                task.isEmpty() ? allocation.tasks() : List.<TaskHookContext>of(allocation.task(task))) {
            tasks.read(measured, now)
                    .ifPresent(usage -> byTask.put(
                            measured.task().name(), new TaskStats(usage, tasks.readProcesses(measured, now), now)));
        }
        ResourceUsage total =
                byTask.values().stream().map(TaskStats::resourceUsage).reduce(ResourceUsage.NONE, ResourceUsage::plus);
        return new AllocationStats(total, byTask, now);
    }
}
