package dev.steppe.scheduler.workload.allocation;

import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.Durations;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Task states as the API shows them. */
public final class TaskStateViews {
    private static final Map<String, String> MESSAGE_DETAILS = Map.of(
            "Task Setup",
            "message",
            "Driver",
            "driver_message",
            "Driver Failure",
            "driver_error",
            "Failed Artifact Download",
            "download_error",
            "Setup Failure",
            "setup_error",
            "Failed Validation",
            "validation_error",
            "Restart Signaled",
            "restart_reason");

    private TaskStateViews() {}

    @JsonTypeName("TaskViewsTask")
    public record TaskStateView(
            TaskState.Phase state,
            boolean failed,
            int restarts,
            @Nullable Instant startedAt,
            @Nullable Instant finishedAt,
            @Nullable Instant lastRestart,
            List<TaskEventView> events) {}

    /**
     * Clients read some details from fields that are specific to the event's type. Those fields are derived here, and
     * never stored.
     */
    @JsonTypeName("TaskViewsEvent")
    public record TaskEventView(
            @JsonUnwrapped TaskEvent event,
            Duration killTimeout,
            Duration startDelay,
            String restartReason,

            String driverMessage,
            String driverError,
            String downloadError,
            String setupError,
            String validationError,
            String failedSibling) {}

    static Map<String, TaskStateView> of(Map<String, TaskState> states) {
        Map<String, TaskStateView> tasks = new TreeMap<>();
        states.forEach((name, task) -> tasks.put(
                name,
                new TaskStateView(
                        task.state(),
                        task.failed(),
                        task.restarts(),
                        task.startedAt(),
                        task.finishedAt(),
                        task.lastRestart(),
                        task.events().stream().map(TaskStateViews::of).toList())));
        return tasks;
    }

    private static TaskEventView of(TaskEvent stored) {
        TaskEvent event = withMessageAsDetail(stored);
        Map<String, String> details = event.details();
        UnaryOperator<String> messageOf = type -> event.type().equals(type) ? event.displayMessage() : "";
        return new TaskEventView(
                event,
                Durations.parse(details.getOrDefault("kill_timeout", "")).orElse(Duration.ZERO),
                Durations.parse(details.getOrDefault("start_delay", "") + "ns").orElse(Duration.ZERO),
                details.getOrDefault("restart_reason", messageOf.apply("Restart Signaled")),
                messageOf.apply("Driver"),
                messageOf.apply("Driver Failure"),
                messageOf.apply("Failed Artifact Download"),
                messageOf.apply("Setup Failure"),
                messageOf.apply("Failed Validation"),
                details.getOrDefault("failed_sibling", ""));
    }

    /** Nomad repeats the message of these events in a detail. Storing it would make every allocation larger. */
    private static TaskEvent withMessageAsDetail(TaskEvent event) {
        String detail = MESSAGE_DETAILS.get(event.type());
        String text = event.displayMessage();
        return detail == null || !event.details().isEmpty()
                ? event
                : new TaskEvent(
                        event.type(),
                        event.time(),
                        text,
                        detail.equals("message") ? text : event.message(),
                        Map.of(detail, text),
                        event.failsTask(),
                        event.exitCode(),
                        event.signal());
    }
}
