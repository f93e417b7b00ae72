package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.InMemoryLeadership;
import dev.steppe.scheduler.store.journal.InMemoryMembers;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.journal.VotingGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The journal that the schedulers keep themselves, each on its own disk, with Apache Ratis for consensus.
 *
 * <p>An append returns once a majority has synced it, and only committed entries are ever shown, so the head is always the
 * commit mark. The lease can be had only on Raft's leader, and ends with that leader's Raft term. Raft may elect the next
 * leader before a lease has run out, so {@link #confirm} asks a majority and trusts no clock. Each server snapshots its own
 * copy of the log, and announcements pass between the servers without being logged.
 */
public final class RaftJournal implements Journal, VotingGroup {
    private static final Logger log = LoggerFactory.getLogger(RaftJournal.class);
    private static final LeaderLease FOLLOWER = new LeaderLease(0, "follower");
    private static final Duration ELECTION_WAIT = Duration.ofMillis(100);
    private static final Duration LONE_START_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration ANNOUNCEMENT_LIFE = Duration.ofSeconds(10);

    /** The leases of one Raft term in which this server leads. */
    private record Tenure(RatisServer server, long term, InMemoryLeadership leases) {
        boolean lasts() {
            return server.leads() && server.term() == term;
        }
    }

    @FunctionalInterface
    private interface DiskWork<T extends @Nullable Object> {
        T run(RatisServer server) throws IOException;
    }

    private final RaftOptions options;
    private final RaftSupervisor supervisor;
    private final RaftMembership membership;
    private final InMemoryMembers local = new InMemoryMembers();
    private final Lock writes = new ReentrantLock();
    private final Lock snapshots = new ReentrantLock();
    private final Lock signals = new ReentrantLock();
    private final Condition changed = signals.newCondition();
    private volatile @Nullable Tenure tenure;
    private volatile long leaderSeenAt = System.nanoTime();
    private long lastEpoch;
    private long unusedSince = System.nanoTime();

    /** A lone server leads on return. One of several goes on looking for the others in the background. */
    public RaftJournal(RaftOptions options) {
        this.options = options;
        RaftTransport transport = new RaftTransport(options);
        try {
            supervisor = new RaftSupervisor(options, transport, this::signal, this::handOverIfUnused);
        } catch (IOException | RuntimeException e) {
            transport.close();
            throw e instanceof JournalException known
                    ? known
                    : new JournalException.Unusable("cannot write to %s (%s)".formatted(options.directory(), e), e);
        }
        membership = new RaftMembership(options, transport, supervisor, local, writes);
        try {
            listen(transport);
            supervisor.start();
        } catch (RuntimeException e) {
            supervisor.close();
            throw e;
        }
        await(
                LONE_START_TIMEOUT,
                () -> supervisor
                        .running()
                        .filter(it -> it.isAlone() && supervisor.identity().isAmong(it.voters()) && !it.leads())
                        .isEmpty());
    }

    @Override
    public JournalStatus status() {
        RatisServer server = supervisor.ready();
        Tenure current = tenure;
        JournalStatus.LeaseHolder holder = current != null && current.lasts()
                ? current.leases().holder()
                : server.otherLeader()
                        .map(leader -> new JournalStatus.LeaseHolder(
                                leader.address(), server.term(), server.sinceLeaderContact()))
                        .orElse(null);
        if (holder != null) {
            leaderSeenAt = System.nanoTime();
        }
        return server.machine().status(holder);
    }

    /** On a server that Raft has not elected this waits a moment for that, and after a long wait throws to say why. */
    @Override
    public Optional<LeaderLease> acquire(String address, Duration term, long displaced) {
        RatisServer server = supervisor.ready();
        Optional<RaftMember> leader = server.otherLeader();
        await(ELECTION_WAIT, () -> server.leads() || !server.otherLeader().equals(leader));
        long raftTerm = server.term();
        if (!server.leads()) {
            if (System.nanoTime() - leaderSeenAt
                    > options.electionTimeout().multipliedBy(4).toNanos()) {
                throw new JournalException(supervisor.noLeader(server));
            }
            return Optional.empty();
        }
        writes.lock();
        try {
            Tenure current = tenure;
            if (current == null || !current.lasts()) {
                current = new Tenure(server, raftTerm, new InMemoryLeadership(Math.max(lastEpoch, raftTerm - 1)));
                tenure = current;
            }
            Optional<LeaderLease> lease = current.leases().acquire(address, term, displaced);
            lease.ifPresent(granted -> lastEpoch = granted.epoch());
            return lease;
        } finally {
            writes.unlock();
        }
    }

    @Override
    public void renew(LeaderLease lease) {
        tenureOf(lease).leases().renew(lease);
        leaderSeenAt = System.nanoTime();
    }

    /** A scheduler gives up its lease when it stops or cannot lead, so Raft's leadership moves on as well. */
    @Override
    public void release(LeaderLease lease) {
        Tenure current = tenure;
        if (current != null && current.lasts() && current.leases().isNewest(lease)) {
            current.leases().release(lease);
            if (!current.server().isAlone()) {
                membership.transferLeadership(null);
            }
        }
    }

    /** A newer leader needs the votes of a majority, so it cannot exist if a majority is still in this term. */
    @Override
    public void confirm(LeaderLease lease) {
        Tenure current = tenureOf(lease);
        Predicate<List<RaftPeerStatus>> stillLeads = answers -> current.server()
                .isMajorityWith(answers.stream()
                        .filter(peer ->
                                peer.progress() != null && peer.progress().term() <= current.term())
                        .map(RaftPeerStatus::id)
                        .collect(Collectors.toSet()));
        if (!stillLeads.test(List.of())
                && !stillLeads.test(
                        supervisor.monitor().ask(options.electionTimeout().multipliedBy(2), stillLeads))) {
            throw new JournalException.Rejected("this server cannot reach a majority of the servers");
        }
        tenureOf(lease);
    }

    @Override
    public void append(LeaderLease lease, List<JournalEntry> entries, long committed) {
        writes.lock();
        try {
            RatisServer server = tenureOf(lease).server();
            if (!entries.getFirst().previous().equals(server.machine().head())) {
                throw JournalException.Rejected.outOfOrder();
            }
            server.append(entries);
        } finally {
            writes.unlock();
        }
    }

    @Override
    public void markCommitted(LeaderLease lease, long sequence) {
        tenureOf(lease).server().sendHeartbeats();
    }

    @Override
    public List<JournalEntry> read(long sequence) {
        return onDisk(server -> server.machine().read(server.log(), sequence));
    }

    /** Also returns when the leader changes. */
    @Override
    public void awaitCommit(long sequence, Duration timeout) {
        RatisServer server = supervisor.ready();
        long term = server.term();
        await(timeout, () -> server.machine().head().sequence() > sequence || server.term() != term);
    }

    @Override
    public Optional<LeaderLease> followerLease() {
        return Optional.of(FOLLOWER);
    }

    @Override
    public void stageChunk(LeaderLease lease, int number, JournalEntry chunk) {
        snapshot(lease, server -> {
            server.machine().stage(number, chunk);
            return true;
        });
    }

    @Override
    public void publishSnapshot(LeaderLease lease, JournalSnapshot snapshot) {
        snapshot(lease, server -> {
            server.machine().publish(server.log(), snapshot);
            return true;
        });
    }

    @Override
    public Optional<JournalEntry> chunk(int number) {
        return onDisk(server -> server.machine().chunk(number));
    }

    @Override
    public void trim(LeaderLease lease) {
        snapshot(lease, server -> {
            server.machine().trim(server.log());
            return true;
        });
    }

    @Override
    public void announce(ReplicaMember member, Duration term) {
        local.announce(member, term);
    }

    @Override
    public List<ReplicaMember> members() {
        List<RaftMember> voters = supervisor.running().map(RatisServer::voters).orElse(List.of());
        Stream<ReplicaMember> others = supervisor.monitor().sightings().stream()
                .filter(sighting -> sighting.age().compareTo(ANNOUNCEMENT_LIFE) < 0)
                .map(RaftPeerMonitor.Sighting::status)
                .flatMap(peer ->
                        peer != null && peer.identity().isAmong(voters) ? peer.announced().stream() : Stream.empty());
        return Stream.concat(local.members().stream(), others)
                .sorted(Comparator.comparing(ReplicaMember::address))
                .toList();
    }

    @Override
    public List<Voter> voters() {
        return membership.voters();
    }

    @Override
    public long configurationIndex() {
        return membership.configurationIndex();
    }

    @Override
    public void remove(String id) {
        membership.remove(id);
    }

    @Override
    public String transferLeadership(@Nullable String id) {
        return membership.transferLeadership(id);
    }

    @Override
    public void close() {
        supervisor.close();
    }

    private void listen(RaftTransport transport) {
        InetSocketAddress address = options.listen();
        if (address == null) {
            return;
        }
        try {
            transport.listen(address, new RaftTransport.PeerCallHandler() {
                @Override
                public byte[] answer(RaftTransport.PeerCall call, byte[] request) throws IOException {
                    return answerPeer(call, request);
                }

                @Override
                public void disconnected() {
                    supervisor.suspectLeader();
                }
            });
        } catch (IOException e) {
            throw new JournalException.Unusable(
                    "cannot listen for Raft on %s port %d (%s); choose another with --port or --bind"
                            .formatted(address.getHostString(), address.getPort(), e.getMessage()),
                    e);
        }
    }

    private byte[] answerPeer(RaftTransport.PeerCall call, byte[] request) throws IOException {
        return switch (call) {
            case STATUS -> Json.bytes(supervisor.status(local.members(), new String(request, StandardCharsets.UTF_8)));
            case CHANGE_MEMBERS -> {
                membership.change(Json.MAPPER.readValue(request, RaftMembership.MemberChange.class));
                yield new byte[0];
            }
            default ->
                supervisor
                        .running()
                        .orElseThrow(() -> new IOException("Raft is not running there"))
                        .answer(call, request);
        };
    }

    /**
     * Raft may elect a server whose replica cannot lead, as when it fails to load the state. No other could take the lease
     * then. This runs on the supervisor's thread.
     */
    private void handOverIfUnused() {
        Tenure current = tenure;
        if (supervisor.running().filter(it -> it.leads() && !it.isAlone()).isEmpty()
                || (current != null && current.lasts() && current.leases().holder() != null)) {
            unusedSince = System.nanoTime();
        } else if (System.nanoTime() - unusedSince
                > options.electionTimeout().multipliedBy(10).toNanos()) {
            unusedSince = System.nanoTime();
            log.warn("This server was elected but has not begun to lead, so it hands over");
            membership.transferLeadership(null);
        }
    }

    private Tenure tenureOf(LeaderLease lease) {
        Tenure current = tenure;
        if (current == null || !current.lasts()) {
            throw JournalException.Rejected.fenced();
        }
        current.leases().confirm(lease);
        return current;
    }

    private void snapshot(LeaderLease lease, DiskWork<Boolean> work) {
        if (!lease.equals(FOLLOWER)) {
            tenureOf(lease);
        }
        snapshots.lock();
        try {
            onDisk(work);
        } finally {
            snapshots.unlock();
        }
    }

    private <T> T onDisk(DiskWork<T> work) {
        try {
            return work.run(supervisor.ready());
        } catch (IOException | IllegalArgumentException | IllegalStateException e) {
            // Ratis throws the unchecked two when its log has just been closed.
            throw new JournalException(
                    "the Raft log in %s failed: %s".formatted(options.directory(), e.getMessage()), e);
        }
    }

    private void signal() {
        signals.lock();
        try {
            changed.signalAll();
        } finally {
            signals.unlock();
        }
    }

    private void await(Duration timeout, BooleanSupplier done) {
        signals.lock();
        try {
            long left = timeout.toNanos();
            while (!done.getAsBoolean() && left > 0) {
                left = changed.awaitNanos(left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            signals.unlock();
        }
    }
}
