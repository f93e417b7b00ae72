package dev.steppe.agent.runtime.sync;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeAllocations;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.Pull;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Long-polls the scheduler for this node's allocation IDs and their modify indexes. It diffs each answer against the
 * local allocations, pulls the assignments that changed, and hands them to {@link AllocationManager#apply}.
 * {@link NodeHeartbeatLoop} runs one loop at a time, on a thread of its own.
 */
final class AssignedAllocationPollLoop {
    private static final Logger log = LoggerFactory.getLogger(AssignedAllocationPollLoop.class);
    private static final Duration LONG_POLL_WAIT = Duration.ofMinutes(1);
    private static final int MAX_PER_PULL = 128;

    private final NodeSchedulerClient scheduler;
    private final AllocationManager allocations;
    private final AgentStore store;
    private final Consumer<LastSeenClusterIndex> saveLastSeen;

    /** Allocations that had ended before this node heard of them. They are never started, nor pulled twice. */
    private final Set<String> alreadyEndedIds = new HashSet<>();

    AssignedAllocationPollLoop(
            NodeSchedulerClient scheduler,
            AllocationManager allocations,
            AgentStore store,
            Consumer<LastSeenClusterIndex> saveLastSeen) {
        this.scheduler = scheduler;
        this.allocations = allocations;
        this.store = store;
        this.saveLastSeen = saveLastSeen;
    }

    /** Returns when an answer shows that the cluster was restored or replaced, so that the node must register again. */
    void run(NodeSession session) throws InterruptedException {
        LastSeenClusterIndex lastSeen = new LastSeenClusterIndex(session.incarnation(), session.index());
        // The first answer must come at once, even if nothing has changed, since restored tasks wait for it.
        long waitIndex = 0;
        while (true) {
            try {
                Map<String, String> query =
                        Map.of("index", String.valueOf(waitIndex), "wait", Durations.format(LONG_POLL_WAIT));
                NodeAllocations desired = scheduler.get("watch", query, LONG_POLL_WAIT, NodeAllocations.class);
                if (lastSeen.isInvalidatedBy(desired.incarnation(), desired.index())) {
                    if (waitIndex > 0 || !desired.incarnation().equals(lastSeen.incarnation())) {
                        return;
                    }
                    Thread.sleep(50); // A follower has yet to see the registration.
                    continue;
                }
                lastSeen = new LastSeenClusterIndex(desired.incarnation(), desired.index());
                store.observeFeatureVersion(desired.featureVersion());
                if (pullAndApply(desired, lastSeen)) {
                    waitIndex = desired.index();
                } else {
                    waitIndex = 0;
                    NodeSchedulerClient.sleepBeforeRetry();
                }
            } catch (RuntimeException e) {
                log.atLevel(e instanceof Refusal ? Level.DEBUG : Level.ERROR)
                        .log("Watching failed, and will be tried again", e);
                NodeSchedulerClient.sleepBeforeRetry();
            }
        }
    }

    /** Returns false, and applies nothing, if the pull shows that the watch's answer is out of date. */
    private boolean pullAndApply(NodeAllocations desired, LastSeenClusterIndex lastSeen) {
        alreadyEndedIds.retainAll(desired.allocations().keySet());
        Map<String, Long> relevant = new HashMap<>(desired.allocations());
        relevant.keySet().removeAll(alreadyEndedIds);
        AssignedVersusLocalAllocationDiff diff = AssignedVersusLocalAllocationDiff.between(
                        allocations.modifyIndexes(), relevant)
                .shuffled(ThreadLocalRandom.current());
        Map<String, Assignment> pulled = pull(
                Stream.concat(diff.added().stream(), diff.updated().stream()).toList(), desired.index());
        List<Assignment> added = new ArrayList<>();
        for (Assignment assignment : inOrderOf(diff.added(), pulled)) {
            if (assignment.knownStatus().ended()) {
                alreadyEndedIds.add(assignment.id());
            } else {
                added.add(assignment);
            }
        }
        saveLastSeen.accept(lastSeen);
        // A local allocation that the pull lacks was either garbage-collected or lost in a restore. Only a watch names
        // the incarnation, so only the next watch can tell whether its tasks must stop.
        if (!pulled.keySet().containsAll(diff.updated())) {
            return false;
        }
        allocations.apply(diff.removed(), inOrderOf(diff.updated(), pulled), added);
        return true;
    }

    private Map<String, Assignment> pull(List<String> ids, long minIndex) {
        Map<String, Assignment> pulled = new HashMap<>();
        for (int from = 0; from < ids.size(); from += MAX_PER_PULL) {
            Pull pull = new Pull(ids.subList(from, Math.min(ids.size(), from + MAX_PER_PULL)), minIndex);
            scheduler
                    .post("pull", pull, Pull.Reply.class)
                    .assignments()
                    .forEach(assignment -> pulled.put(assignment.id(), assignment));
        }
        return pulled;
    }

    private static List<Assignment> inOrderOf(List<String> ids, Map<String, Assignment> pulled) {
        return ids.stream().map(pulled::get).filter(Objects::nonNull).toList();
    }
}
