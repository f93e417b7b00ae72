package dev.steppe.scheduler.federation.rollout;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Delivers journalled multi-region changes to their regions, and retries until each has arrived. */
@Component
final class MultiregionJobChangeSender implements LeaderWatcher {
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

    private final MultiregionRolloutClient federation;

    MultiregionJobChangeSender(MultiregionRolloutClient federation) {
        this.federation = federation;
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(RegionJobChange.TABLE)
                && commit.before().rows(RegionJobChange.TABLE).all().isEmpty();
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        Collection<RegionJobChange> waiting = state.rows(RegionJobChange.TABLE).all();
        deliver(waiting, commands);
        return waiting.isEmpty() ? NEVER : now.plus(RETRY_AFTER);
    }

    /** Returns the failures. Any thread may call it, since a change that arrives twice is applied once. */
    List<Refusal> deliver(Collection<RegionJobChange> changes, StateCommandSubmitter commands) {
        Map<String, List<RegionJobChange>> byRegion =
                changes.stream().collect(Collectors.groupingBy(RegionJobChange::region));
        return federation
                .askEach(byRegion.keySet(), region -> {
                    byRegion.getOrDefault(region, List.of()).forEach(change -> deliver(change, commands));
                    return true;
                })
                .values()
                .stream()
                .flatMap(answer -> Stream.ofNullable(answer.refusal()))
                .toList();
    }

    private void deliver(RegionJobChange change, StateCommandSubmitter commands) {
        // A change for a region that has left the federation is dropped.
        if (federation.isPeer(change.region())) {
            federation.deliver(change);
        }
        commands.run(tx -> {
            tx.rows(RegionJobChange.TABLE)
                    .find(change.key())
                    .filter(it -> it.rolloutId().equals(change.rolloutId()))
                    .ifPresent(tx::delete);
            return true;
        });
    }
}
