package dev.steppe.scheduler.event;

import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.state.Commit;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;

/** Writes one subscriber's events: a line of JSON for each commit that has any, and an empty object as a heartbeat. */
final class EventStream {
    private static final Duration HEARTBEAT = Duration.ofSeconds(10);

    private final Backlog backlog;
    private final Interests interests;
    private final Runnable reauthorize;
    private final OutputStream out;
    private long heartbeatDue;

    private record Ending(String error) {}

    /** {@code reauthorize} throws a refusal once the subscriber may no longer listen. */
    EventStream(Backlog backlog, Interests interests, Runnable reauthorize, OutputStream out) {
        this.reauthorize = reauthorize;
        this.backlog = backlog;
        this.interests = interests;
        this.out = out;
    }

    /** Starts at {@code index}, or at the oldest commit kept, and returns only if the subscriber falls behind that or loses its rights. */
    void follow(long index) throws IOException, InterruptedException {
        endLine("{}");
        long next = index;
        boolean begun = false;
        while (true) {
            Backlog.Next found = backlog.from(next, begun, Duration.ofNanos(heartbeatDue - System.nanoTime()));
            try {
                reauthorize.run();
            } catch (Refusal refusal) {
                end(refusal.getMessage());
                return;
            }
            switch (found) {
                case Backlog.Next.Found(Commit commit) -> {
                    tell(commit);
                    next = commit.index() + 1;
                    begun = true;
                }
                case Backlog.Next.NothingYet _ -> {}
                case Backlog.Next.Forgotten _ -> {
                    end("the events from index " + next
                            + " on are no longer kept; read the current state, then subscribe again");
                    return;
                }
            }
            if (heartbeatDue - System.nanoTime() <= 0) {
                endLine("{}");
            }
        }
    }

    /** One event at a time, since a commit may hold thousands. */
    private void tell(Commit commit) throws IOException {
        List<Event> events = interests.eventsIn(commit).toList();
        String opening = "{\"Index\":" + commit.index() + ",\"Events\":[";
        for (int at = 0; at < events.size(); at++) {
            out.write((at == 0 ? opening : ",").getBytes(StandardCharsets.UTF_8));
            out.write(Json.bytes(events.get(at).at(commit.index())));
        }
        if (!events.isEmpty()) {
            endLine("]}");
        }
    }

    private void end(String why) throws IOException {
        out.write(Json.bytes(new Ending(why)));
        endLine("");
    }

    private void endLine(String text) throws IOException {
        out.write((text + "\n").getBytes(StandardCharsets.UTF_8));
        out.flush();
        heartbeatDue = System.nanoTime() + HEARTBEAT.toNanos();
    }
}
