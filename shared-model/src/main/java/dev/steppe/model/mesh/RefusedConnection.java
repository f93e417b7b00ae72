package dev.steppe.model.mesh;

import dev.steppe.model.allocation.TaskEvent;
import java.util.Map;
import java.util.Optional;

/** Connections that a sidecar refused, as its task's events tell of them. */
public record RefusedConnection(String source, String destination) {
    public static final String EVENT_TYPE = "Connection Refused";

    public static Optional<RefusedConnection> in(TaskEvent event) {
        String source = event.details().get("source");
        String destination = event.details().get("destination");
        return event.type().equals(EVENT_TYPE) && source != null && destination != null
                ? Optional.of(new RefusedConnection(source, destination))
                : Optional.empty();
    }

    public Map<String, String> details() {
        return Map.of("source", source, "destination", destination);
    }
}
