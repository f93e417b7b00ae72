package dev.steppe.agent.runtime.task;

import dev.steppe.driver.TaskExitResult;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.allocation.TaskEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Builds task events with the types and details that Nomad's clients expect. */
final class TaskEventFactory {
    private static final int MAX_MESSAGE_LENGTH = 2_000;

    private TaskEventFactory() {}

    static TaskEvent of(String type, Instant now, String message) {
        boolean fits = message.length() <= MAX_MESSAGE_LENGTH;
        return TaskEvent.of(type, now, fits ? message : message.substring(0, MAX_MESSAGE_LENGTH) + "...");
    }

    static TaskEvent terminated(Instant now, TaskExitResult exit) {
        String message = exit.outOfMemory() && exit.message().isEmpty() ? "OOM Killed" : exit.message();
        String displayMessage = "Exit Code: " + exit.code()
                + (exit.signal() == 0 ? "" : ", Signal: " + exit.signal())
                + (message.isEmpty() ? "" : ", Exit Message: " + Problems.quote(message));
        Map<String, String> details = Map.of(
                "exit_code", String.valueOf(exit.code()),
                "signal", String.valueOf(exit.signal()),
                "oom_killed", String.valueOf(exit.outOfMemory()));
        return new TaskEvent("Terminated", now, displayMessage, message, details, false, exit.code(), exit.signal());
    }

    static TaskEvent killing(Instant now, String signal, Duration timeout) {
        String killTimeout = Durations.format(timeout);
        return of("Killing", now, "Sent " + signal + ". Waiting " + killTimeout + " before force killing")
                .withDetails(Map.of("kill_timeout", killTimeout));
    }

    static TaskEvent killingFinished(Instant now, Duration timeout) {
        return of("Killing", now, "The allocation is stopping; this task had already finished")
                .withDetails(Map.of("kill_timeout", Durations.format(timeout)));
    }

    static TaskEvent siblingFailed(Instant now, String sibling) {
        return of("Sibling Task Failed", now, "Task's sibling " + Problems.quote(sibling) + " failed")
                .withDetails(Map.of("failed_sibling", sibling));
    }

    static TaskEvent restarting(Instant now, Duration delay, String reason) {
        return of("Restarting", now, "Task restarting in " + Durations.format(delay))
                .withDetails(Map.of(
                        "restart_reason", reason, "start_delay", String.valueOf(TimeUnit.NANOSECONDS.convert(delay))));
    }

    static TaskEvent notRestarting(Instant now, String reason) {
        return of("Not Restarting", now, reason)
                .withDetails(Map.of("restart_reason", reason, "fails_task", "true"))
                .withFailsTask(true);
    }
}
