package dev.steppe.scheduler.insight.event;

import dev.steppe.scheduler.store.state.StateCommit;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * One commit's events, shared by all subscribers. A topic's events are built by the first subscriber that wants them.
 */
final class ClusterEventsOfCommit {
    private final StateCommit commit;
    private final Map<EventTopic, List<SharedEvent>> byTopic = new EnumMap<>(EventTopic.class);

    record SharedEvent(ClusterEvent event, EventJsonCache.CacheSlot encoding) {}

    ClusterEventsOfCommit(StateCommit commit) {
        this.commit = commit;
    }

    long index() {
        return commit.index();
    }

    int edits() {
        return commit.edits().size();
    }

    List<SharedEvent> of(EventTopic topic) {
        if (!topic.mayHaveEventsIn(commit)) {
            return List.of();
        }
        synchronized (byTopic) {
            return byTopic.computeIfAbsent(
                    topic,
                    _ -> topic.eventsIn(commit)
                            .map(event -> new SharedEvent(event, new EventJsonCache.CacheSlot()))
                            .toList());
        }
    }
}
