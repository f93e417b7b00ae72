package dev.steppe.scheduler.insight.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.steppe.kit.http.PublicJson;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.SoftReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes one subscriber's events: a line of JSON for each commit that has any, and an empty object as a heartbeat. It
 * builds a chunk while it holds a CPU permit and sends the chunk after releasing the permit, so a client that does not
 * read holds only that chunk.
 */
final class EventStreamWriter {
    private static final Duration HEARTBEAT = Duration.ofSeconds(10);
    private static final int CHUNK_BYTES = 32 * 1024;
    private static final int MAX_EVENTS_PER_CHUNK = 2_000;
    private static final EventTopic[] TOPICS = EventTopic.values();
    private static final byte[] EMPTY_LINE = "{}\n".getBytes(UTF_8);
    private static final byte[] COMMA = ",".getBytes(UTF_8);
    private static final byte[] END_OF_LINE = "]}\n".getBytes(UTF_8);

    private final EventStreamCommitBuffer buffer;
    private final EventSubscriberLimits subscribers;
    private final EventTopicFilter filter;
    private final Runnable reauthorize;
    private final OutputStream out;
    private final List<byte[]> chunk = new ArrayList<>();
    private int chunkBytes;
    private int eventsExamined;
    private long heartbeatDue;

    // The position: a commit's index, one of its topics, and one of that topic's events.
    private long nextIndex;
    private int topic;
    private int event;
    private boolean begun;
    private boolean inLine;

    /**
     * A commit that takes several chunks is finished even if the buffer drops it meanwhile. It is held softly, since it
     * keeps two whole states alive and the client may never read on.
     */
    private @Nullable SoftReference<ClusterEventsOfCommit> unfinished;

    private enum StreamProgress {
        BEHIND,
        CAUGHT_UP,
        ENDED
    }

    private record Ending(String error) {}

    /** {@code reauthorize} throws a refusal once the subscriber may no longer listen. */
    EventStreamWriter(
            EventStreamCommitBuffer buffer,
            EventSubscriberLimits subscribers,
            EventTopicFilter filter,
            Runnable reauthorize,
            OutputStream out) {
        this.buffer = buffer;
        this.subscribers = subscribers;
        this.filter = filter;
        this.reauthorize = reauthorize;
        this.out = out;
    }

    /**
     * Streams from {@code index}, or from the oldest retained commit. Returns only if the subscriber falls behind the
     * buffer or loses its permissions.
     */
    @SuppressWarnings("ThreadPriorityCheck") // a virtual thread keeps its carrier until it yields
    void follow(long index) throws IOException, InterruptedException {
        nextIndex = index;
        add(EMPTY_LINE);
        send();
        while (true) {
            StreamProgress progress;
            subscribers.cpuPermits().acquire();
            try {
                progress = fillChunk();
            } finally {
                subscribers.cpuPermits().release();
            }
            if (chunk.isEmpty() && !inLine && heartbeatDue - System.nanoTime() <= 0) {
                add(EMPTY_LINE);
            }
            send();
            switch (progress) {
                case ENDED -> {
                    return;
                }
                case BEHIND -> Thread.yield();
                case CAUGHT_UP -> {
                    Thread.sleep(subscribers.pause());
                    buffer.await(nextIndex, Duration.ofNanos(heartbeatDue - System.nanoTime()));
                }
            }
        }
    }

    private StreamProgress fillChunk() {
        // The window is taken first, so that no event in it is newer than the permissions that are checked.
        EventStreamCommitBuffer.RetainedCommits window = buffer.window();
        try {
            reauthorize.run();
        } catch (Refusal refusal) {
            return end(refusal.getMessage());
        }
        nextIndex = begun ? nextIndex : Math.max(nextIndex, window.droppedThrough() + 1);
        begun = true;
        eventsExamined = 0;
        while (!isChunkFull()) {
            ClusterEventsOfCommit commit = unfinished == null ? null : unfinished.get();
            if (commit == null && nextIndex <= window.droppedThrough()) {
                return end("this subscriber fell too far behind: the events from index " + nextIndex
                        + " on are no longer kept; read the current state, then subscribe again");
            }
            if (commit == null) {
                Map.Entry<Long, ClusterEventsOfCommit> found = window.commits().ceilingEntry(nextIndex);
                if (found == null) {
                    return StreamProgress.CAUGHT_UP;
                }
                commit = found.getValue();
            }
            fillChunk(commit);
        }
        return StreamProgress.BEHIND;
    }

    private void fillChunk(ClusterEventsOfCommit commit) {
        long index = commit.index();
        nextIndex = index;
        for (; topic < TOPICS.length; topic++, event = 0) {
            List<ClusterEventsOfCommit.SharedEvent> events =
                    filter.mayWant(TOPICS[topic]) ? commit.of(TOPICS[topic]) : List.of();
            for (; event < events.size(); event++, eventsExamined++) {
                if (isChunkFull()) {
                    unfinished = new SoftReference<>(commit);
                    return;
                }
                ClusterEventsOfCommit.SharedEvent shared = events.get(event);
                if (filter.wants(shared.event())) {
                    add(inLine ? COMMA : ("{\"Index\":" + index + ",\"Events\":[").getBytes(UTF_8));
                    add(subscribers
                            .encodings()
                            .of(
                                    shared.encoding(),
                                    () -> PublicJson.MAPPER.writeValueAsBytes(
                                            shared.event().at(index))));
                    inLine = true;
                }
            }
        }
        endLine();
        unfinished = null;
        topic = 0;
        nextIndex++;
    }

    private boolean isChunkFull() {
        return chunkBytes >= CHUNK_BYTES || eventsExamined >= MAX_EVENTS_PER_CHUNK;
    }

    private StreamProgress end(String why) {
        endLine();
        add((Json.MAPPER.writeValueAsString(new Ending(why)) + "\n").getBytes(UTF_8));
        return StreamProgress.ENDED;
    }

    private void endLine() {
        if (inLine) {
            add(END_OF_LINE);
            inLine = false;
        }
    }

    private void add(byte[] bytes) {
        chunk.add(bytes);
        chunkBytes += bytes.length;
    }

    private void send() throws IOException {
        if (chunk.isEmpty()) {
            return;
        }
        for (byte[] bytes : chunk) {
            out.write(bytes);
        }
        chunk.clear();
        chunkBytes = 0;
        out.flush();
        heartbeatDue = System.nanoTime() + HEARTBEAT.toNanos();
    }
}
