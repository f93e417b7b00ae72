package dev.steppe.scheduler.insight.event;

import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.ClusterState;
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
        this.commit =
                new StateCommit(forEvents(commit.before()), forEvents(commit.after()), commit.time(), commit.edits());
    }

    /**
     * Each retained state would keep its own version of the allocations' indexes and of the node index alive. An event
     * reads them only to say what a job waits for.
     */
    private static ClusterState forEvents(ClusterState state) {
        if (!state.jobs().waitingOrWithQueue().isEmpty()) {
            return state;
        }
        long tableIndex = state.rows(AllocationTable.TABLE).index();
        return state.with(
                AllocationTable.TABLE,
                ClusterState.EMPTY.rows(AllocationTable.TABLE).at(tableIndex));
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
