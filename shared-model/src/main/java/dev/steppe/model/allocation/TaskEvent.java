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

    public static TaskEvent of(String type, Instant time, String displayMessage) {
        return new TaskEvent(type, time, displayMessage, "", Map.of(), false, 0, 0);
    }
}
