package dev.steppe.model.allocation;

import dev.steppe.model.Withers;
import dev.steppe.model.json.UnixNanos;
import java.time.Instant;
import java.util.Map;

/** Something that happened to a task. {@code type} uses the words that clients know, such as "Terminated". */
@Withers
public record TaskEvent(
        String type,
        @UnixNanos Instant time,
        String displayMessage,
        String message,
        Map<String, String> details,
        boolean failsTask,
        int exitCode,
        int signal)
        implements TaskEventBuilder.With {
    /** The type of the event for a kill by the agent. */
    public static final String OUT_OF_MEMORY = "Out of Memory";

    public static TaskEvent of(String type, Instant time, String displayMessage) {
        return new TaskEvent(type, time, displayMessage, "", Map.of(), false, 0, 0);
    }

    /** Whether the kernel, or the agent in its place, killed the task for using too much memory. */
    public boolean isMemoryKill() {
        return type.equals(OUT_OF_MEMORY) || "true".equals(details.get("oom_killed"));
    }
}
