package dev.steppe.scheduler.replication.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.VotingGroup;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Says which schedulers are healthy, and how many more may fail, on any kind of journal. */
@Component
public final class ServerHealthReporter {
    /** @param failureTolerance how many more schedulers may fail. It says nothing of Redis's own replicas. */
    public record Report(List<VotingGroup.Voter> servers, int failureTolerance) {
        public boolean healthy() {
            return !servers.isEmpty() && servers.stream().allMatch(VotingGroup.Voter::healthy);
        }
    }

    private final Journal journal;
    private final PublishedReplicaState replica;
    private final Instant startedAt;

    ServerHealthReporter(Journal journal, PublishedReplicaState replica, InstantSource clock) {
        this.journal = journal;
        this.replica = replica;
        this.startedAt = clock.instant();
    }

    /** Raft needs a majority of its voters. The other journals need one scheduler, and list only those that are up. */
    public Report report() {
        List<VotingGroup.Voter> servers = group().map(VotingGroup::voters).orElseGet(this::announced);
        int needed = group().isPresent() ? servers.size() / 2 + 1 : 1;
        int healthy = (int) servers.stream().filter(VotingGroup.Voter::healthy).count();
        return new Report(servers, Math.max(0, healthy - needed));
    }

    Optional<VotingGroup> group() {
        return journal instanceof VotingGroup group ? Optional.of(group) : Optional.empty();
    }

    private List<VotingGroup.Voter> announced() {
        Map<String, VotingGroup.Voter> byAddress = new TreeMap<>();
        try {
            journal.members()
                    .forEach(it -> byAddress.put(it.address(), describe(it.address(), it.index(), it.stranded())));
        } catch (JournalException e) {
            throw Refusal.unavailable("the members are listed in the journal, and " + e.getMessage());
        }
        byAddress.put(
                replica.address(), describe(replica.address(), replica.state().index(), replica.isStranded()));
        return List.copyOf(byAddress.values());
    }

    private VotingGroup.Voter describe(String address, long index, boolean stranded) {
        String id = UUID.nameUUIDFromBytes(address.getBytes(UTF_8)).toString();
        return new VotingGroup.Voter(id, address, !stranded, Duration.ZERO, 0, index, startedAt);
    }
}
