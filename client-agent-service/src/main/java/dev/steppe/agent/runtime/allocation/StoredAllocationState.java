package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.runtime.task.StoredTaskState;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.protocol.Assignment;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the agent stores about an allocation besides its assignment. The component names are stored.
 *
 * @param begun whether its directories exist and its tasks have been allowed to start
 * @param endedAt when its last task and hook finished
 */
record StoredAllocationState(
        Map<String, StoredTaskState> tasks,
        boolean begun,
        EndReason ending,
        @Nullable Instant endedAt,
        @Nullable Health health) {

    /** Why an allocation is coming to its end. The names are stored. */
    enum EndReason {
        NONE,
        /** Its tasks have finished or failed. */
        BY_ITSELF,
        STOPPED,
        /** The node was disconnected for longer than the group's {@code stop_after_client_disconnect}. */
        DISCONNECTED,
        /** It ran for longer than the group's {@code max_run_duration}. */
        TIMED_OUT
    }

    static StoredAllocationState received(Assignment assignment) {
        Map<String, StoredTaskState> tasks = new LinkedHashMap<>();
        assignment.group().tasks().forEach(task -> tasks.put(task.name(), StoredTaskState.received(Instant.now())));
        return new StoredAllocationState(tasks, false, EndReason.NONE, null, null);
    }

    /** The status is final only once nothing runs, because the scheduler may then give the resources to others. */
    AllocationReport toReport() {
        Map<String, TaskState> states = new LinkedHashMap<>();
        tasks.forEach((name, task) -> states.put(name, task.state()));
        AllocationReport report = new AllocationReport(ClientStatus.RUNNING, "Tasks are running", states, health);
        if (endedAt == null) {
            boolean pending = !anyTask(task -> task.state().state() == TaskState.Phase.RUNNING)
                    && (ending == EndReason.NONE
                            || !anyTask(task -> task.state().startedAt() != null));
            return pending ? report.withStatus(ClientStatus.PENDING).withDescription("No tasks have started") : report;
        }
        if (ending == EndReason.DISCONNECTED) {
            return report.withStatus(ClientStatus.LOST).withDescription("Stopped by stop_after_client_disconnect");
        }
        if (anyTask(StoredTaskState::failed)) {
            return report.withStatus(ClientStatus.FAILED)
                    .withDescription(ending == EndReason.TIMED_OUT ? "Exceeded max_run_duration" : "Failed tasks");
        }
        boolean interrupted = anyTask(task -> task.state().failed());
        return report.withStatus(ClientStatus.COMPLETE)
                .withDescription(interrupted ? "Stopped before its tasks had finished" : "All tasks have completed");
    }

    private boolean anyTask(Predicate<StoredTaskState> test) {
        return tasks.values().stream().anyMatch(test);
    }
}
