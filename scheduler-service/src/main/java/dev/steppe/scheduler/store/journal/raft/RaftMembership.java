package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.InMemoryMembers;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.journal.VotingGroup;
import dev.steppe.scheduler.store.journal.raft.RaftPeerStatus.RaftProgress;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists the voters, changes them, and hands the leadership from one to another. */
final class RaftMembership implements VotingGroup {
    private static final Logger log = LoggerFactory.getLogger(RaftMembership.class);
    private static final long MAX_TRAILING_ENTRIES = 250;
    private static final Duration MAX_SILENCE = Duration.ofSeconds(3);
    private static final Duration ASK_TIMEOUT = Duration.ofSeconds(1);
    private static final Duration CHANGE_TIMEOUT = Duration.ofMinutes(3);

    /** A server to add, which also takes the place of any at its address, and the address of one to remove, or empty. */
    record MemberChange(@Nullable RaftMember add, String remove) {}

    private final RaftOptions options;
    private final RaftTransport transport;
    private final RaftSupervisor supervisor;
    private final InMemoryMembers local;
    private final Lock writes;
    private final Lock changes = new ReentrantLock();
    private final Instant startedAt = Instant.now();

    /** @param writes held by an append, so that a handover leaves no write with an unknown outcome */
    RaftMembership(
            RaftOptions options,
            RaftTransport transport,
            RaftSupervisor supervisor,
            InMemoryMembers local,
            Lock writes) {
        this.options = options;
        this.transport = transport;
        this.supervisor = supervisor;
        this.local = local;
        this.writes = writes;
    }

    static void send(RaftTransport transport, String leader, MemberChange change) throws IOException {
        transport.call(leader, RaftTransport.PeerCall.CHANGE_MEMBERS, Json.bytes(change), CHANGE_TIMEOUT);
    }

    @Override
    public List<Voter> voters() {
        return supervisor
                .running()
                .map(server -> server.voters().stream()
                        .map(member -> describe(server, member))
                        .toList())
                .orElse(List.of());
    }

    @Override
    public long configurationIndex() {
        return supervisor.running().map(RatisServer::configurationIndex).orElse(0L);
    }

    @Override
    public void remove(String id) {
        change(new MemberChange(null, voter(id).address()));
    }

    @Override
    public String transferLeadership(@Nullable String id) {
        RatisServer server = leading();
        if (isSelf(id)) {
            return voter(requireNonNull(id)).address();
        }
        supervisor.monitor().ask(ASK_TIMEOUT, _ -> false);
        Voter next = voters().stream()
                .filter(voter -> voter.healthy()
                        && (id == null ? !isSelf(voter.id()) : voter.id().equals(id)))
                .max(Comparator.comparingLong(Voter::lastIndex))
                .orElseThrow(() -> new JournalException.Rejected(
                        id == null ? "no other server is healthy" : "that server is not healthy"));
        writes.lock();
        try {
            server.transferLeadership(next.id());
        } finally {
            writes.unlock();
        }
        return next.address();
    }

    void change(MemberChange change) {
        if (!changes.tryLock()) {
            throw new JournalException.Rejected("another change of the servers is under way");
        }
        try {
            RatisServer server = leading();
            supervisor.monitor().ask(ASK_TIMEOUT, _ -> false);
            List<RaftMember> next = plan(change);
            if (supervisor.identity().isAmong(next)) {
                server.setVoters(next);
                log.info(
                        "The servers are now {}",
                        next.stream().map(RaftMember::address).sorted().toList());
            } else {
                removeSelf(change);
            }
        } finally {
            changes.unlock();
        }
    }

    private List<RaftMember> plan(MemberChange change) {
        RaftMember added = change.add();
        List<Voter> staying = new ArrayList<>(voters());
        if (added != null
                && staying.stream()
                        .anyMatch(it -> it.address().equals(added.address())
                                && it.healthy()
                                && !it.id().equals(added.id()))) {
            throw new JournalException.Rejected(
                    "another server answers at " + ServerPorts.publicAddressOf(added.address()));
        }
        // A server that has replaced another may keep the flag, and later lose its own disk.
        boolean returning =
                staying.removeIf(voter -> added != null && voter.address().equals(added.address()));
        if (!change.remove().isEmpty()
                && !staying.removeIf(voter -> voter.address().equals(change.remove()))
                && !returning) {
            throw new JournalException.Rejected(
                    ServerPorts.publicAddressOf(change.remove()) + " is not one of the servers");
        }
        List<RaftMember> next = new ArrayList<>();
        staying.forEach(voter -> next.add(new RaftMember(voter.id(), voter.address())));
        Optional.ofNullable(added).ifPresent(next::add);
        long healthy = staying.stream().filter(Voter::healthy).count() + (added == null ? 0 : 1);
        if (staying.isEmpty()) {
            throw new JournalException.Rejected("the last server cannot be removed; add another first");
        } else if (next.size() > MAX_VOTERS) {
            throw new JournalException.Rejected("a cluster has at most " + MAX_VOTERS + " servers");
        } else if (2 * healthy <= next.size()) {
            throw new JournalException.Rejected(
                    "only %d of the %d servers that would be left are healthy, which is no majority; remove those that are down first"
                            .formatted(healthy, next.size()));
        }
        return next;
    }

    /** A leader that removed itself would leave the others to wait out an election timeout. */
    private void removeSelf(MemberChange change) {
        String successor = transferLeadership(null);
        long deadline = System.nanoTime() + MAX_SILENCE.toNanos();
        while (supervisor.monitor().ask(ASK_TIMEOUT, _ -> false).stream().noneMatch(RaftPeerStatus::leads)
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
        try {
            send(transport, successor, change);
        } catch (IOException e) {
            throw new JournalException("the new leader did not make the change: " + RaftTransport.describe(e), e);
        }
    }

    private Voter describe(RatisServer server, RaftMember member) {
        if (isSelf(member.id())) {
            // A lone server may have moved since the configuration was written.
            String address = local.members().stream()
                    .map(ReplicaMember::address)
                    .findFirst()
                    .filter(_ -> options.listen() == null)
                    .orElse(options.address());
            return new Voter(
                    member.id(),
                    address,
                    true,
                    Duration.ZERO,
                    server.term(),
                    server.log().getNextIndex() - 1,
                    startedAt);
        }
        RaftPeerMonitor.Sighting sighting =
                supervisor.monitor().sighting(member.address()).orElse(null);
        RaftProgress progress = supervisor.progress(member).orElse(null);
        if (sighting == null) {
            return new Voter(member.id(), member.address(), false, Duration.ZERO, 0, 0, startedAt);
        }
        boolean healthy = progress != null
                && sighting.age().compareTo(MAX_SILENCE) < 0
                && progress.term() == server.term()
                && progress.lastIndex() >= sighting.ownIndex() - MAX_TRAILING_ENTRIES;
        return new Voter(
                member.id(),
                member.address(),
                healthy,
                sighting.age(),
                progress == null ? 0 : progress.term(),
                progress == null ? 0 : progress.lastIndex(),
                sighting.stableSince());
    }

    private Voter voter(String id) {
        return voters().stream()
                .filter(voter -> voter.id().equals(id))
                .findFirst()
                .orElseThrow(() -> new JournalException.Rejected(id + " is not one of the servers"));
    }

    private boolean isSelf(@Nullable String id) {
        return supervisor.identity().id().equals(id);
    }

    private RatisServer leading() {
        return supervisor
                .running()
                .filter(RatisServer::leads)
                .orElseThrow(() -> new JournalException.Rejected("this server is not the leader"));
    }
}
