package dev.steppe.scheduler.simulation;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.State;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** Stands in for one node's agent: it pulls its allocations, pretends to run them, and reports. */
public final class ModelAgent {
    private final Map<String, ModelTask> tasks = new TreeMap<>();
    private final String nodeId;
    private boolean connected = true;
    private boolean cured;

    ModelAgent(String nodeId) {
        this.nodeId = nodeId;
    }

    public String nodeId() {
        return nodeId;
    }

    boolean connected() {
        return connected;
    }

    /** Cut off, it neither hears nor is heard, but its tasks go on. */
    public void connected(boolean reachable) {
        connected = reachable;
    }

    /** From now on no task crashes by itself. */
    void cure() {
        cured = true;
    }

    public void crash(String allocationId) {
        ModelTask task = tasks.get(allocationId);
        if (task != null) {
            task.end(ClientStatus.FAILED, true);
        }
    }

    void run(State state, Instant now) {
        if (connected) {
            tasks.keySet().removeIf(id -> state.allocations().find(id).isEmpty());
            for (Allocation row : state.allocations().onNode(nodeId)) {
                ModelTask task = tasks.get(row.id());
                if (task == null && !row.status().ended()) {
                    tasks.put(row.id(), new ModelTask(state, row, now));
                } else if (task != null) {
                    task.pull(state, row, now);
                }
            }
        }
        tasks.values().forEach(task -> task.advance(now, cured));
    }

    /** What has changed since the last call, and whatever the scheduler takes for unknown. */
    Map<String, AllocationReport> takeReports() {
        Map<String, AllocationReport> reports = new TreeMap<>();
        if (connected) {
            tasks.forEach((id, task) -> task.takeReport().ifPresent(report -> reports.put(id, report)));
        }
        return reports;
    }

    /** Whether anything here will change with time alone. */
    boolean busy() {
        return tasks.values().stream().anyMatch(ModelTask::busy);
    }
}
