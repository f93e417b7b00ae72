package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.journal.raft.RaftPeerStatus.RaftProgress;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this server in its Raft group, on a thread of its own. It founds or joins the cluster, starts Ratis, and starts it
 * again after a failure of the disk. It stops Ratis once the server has been removed, and starts over when the cluster has
 * been recovered without it.
 */
final class RaftSupervisor implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(RaftSupervisor.class);
    private static final Duration SETTLED_INTERVAL = Duration.ofMillis(250);
    private static final Duration HURRIED_INTERVAL = Duration.ofMillis(20);
    private static final Duration RESTART_DELAY = Duration.ofSeconds(2);
    private static final Duration ASK_TIMEOUT = Duration.ofMillis(300);

    private static final Duration FIRST_ASK_TIMEOUT = Duration.ofSeconds(3);

    /** Long enough for any member that has this address among its voters to call twice. */
    private static final Duration WAIT_FOR_CALLERS = Duration.ofMillis(1_200);

    private static final String NOT_RUNNING = "Raft is not running on this server at the moment";

    private final RaftOptions options;
    private final RaftTransport transport;
    private final RaftPeerMonitor monitor;
    private final Runnable changed;
    private final Runnable eachRound;

    /** The members that called while this server had no cluster. */
    private final Set<String> callers = ConcurrentHashMap.newKeySet();

    private final Thread thread = Thread.ofPlatform().name("raft").daemon().unstarted(this::run);
    private volatile RaftIdentity identity;
    private volatile @Nullable RatisServer server;
    private volatile String trouble = NOT_RUNNING;
    private volatile long suspiciousUntil = System.nanoTime();
    private volatile boolean closed;
    private long admittedAt = System.nanoTime();
    private long restartAt = System.nanoTime();
    private boolean removed;

    RaftSupervisor(RaftOptions options, RaftTransport transport, Runnable changed, Runnable eachRound)
            throws IOException {
        this.eachRound = eachRound;
        this.options = options;
        this.transport = transport;
        this.changed = changed;
        this.monitor = new RaftPeerMonitor(
                transport,
                () -> running().map(it -> it.log().getNextIndex() - 1).orElse(0L),
                () -> running().isPresent() && identity().admitted() ? options.address() : "");
        RaftIdentity stored = RaftIdentity.read(options.directory()).orElse(null);
        this.identity = stored != null ? stored : RaftIdentity.fresh().write(options.directory());
    }

    /** Throws if the data can never be used. Any other trouble is waited out in the background. */
    void start() {
        boolean hasPeers = !options.peers().stream().allMatch(options.address()::equals);
        if (identity.cluster().isEmpty() && options.listen() != null && !hasPeers) {
            try {
                Thread.sleep(WAIT_FOR_CALLERS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        watchPeers();
        monitor.ask(ASK_TIMEOUT, _ -> false);
        try {
            openData();
            if (hasPeers
                    && running()
                            .filter(it -> it.isAlone() && identity.isAmong(it.voters()))
                            .isPresent()) {
                monitor.watch(options.peers().stream()
                        .filter(it -> !it.equals(options.address()))
                        .collect(Collectors.toSet()));
                monitor.ask(FIRST_ASK_TIMEOUT, _ -> false);
                RaftClusterFormation.requireNoOtherCluster(identity, options, monitor);
            }
        } catch (JournalException.Unusable e) {
            throw e;
        } catch (IOException | JournalException e) {
            note(e);
        }
        thread.start();
    }

    RaftPeerMonitor monitor() {
        return monitor;
    }

    RaftIdentity identity() {
        return identity;
    }

    Optional<RatisServer> running() {
        return Optional.ofNullable(server).filter(it -> it.failure().isEmpty());
    }

    /** Ratis, once it shows at least what it showed before any restart. Until then this throws, saying why. */
    RatisServer ready() {
        RatisServer current = running().orElse(null);
        if (current == null || !(identity.admitted() || current.machine().isAdmitted())) {
            throw new JournalException(
                    current != null && identity.isAmong(identity.founders()) ? noLeader(current) : trouble);
        } else if (!current.hasReplayed()) {
            throw new JournalException(noLeader(current));
        }
        return current;
    }

    String noLeader(RatisServer current) {
        List<RaftMember> voters = current.voters();
        List<String> silent = voters.stream()
                .filter(voter ->
                        !voter.id().equals(identity.id()) && progress(voter).isEmpty())
                .map(voter -> ServerPorts.publicAddressOf(voter.address()))
                .toList();
        return 2 * silent.size() < voters.size()
                ? "the servers are electing a leader"
                : "a majority of the %d servers is needed, but %s cannot be reached; if they are lost for good, stop this server and run `steppe server --recover`"
                        .formatted(voters.size(), String.join(" and ", silent));
    }

    /** What that member last said of its log, if it is up. */
    Optional<RaftProgress> progress(RaftMember member) {
        return monitor.sighting(member.address())
                .flatMap(RaftPeerMonitor.Sighting::answer)
                .filter(status -> status.id().equals(member.id()))
                .map(RaftPeerStatus::progress);
    }

    /** @param caller the address of the member that asks, or empty */
    RaftPeerStatus status(List<ReplicaMember> announced, String caller) {
        if (!caller.isEmpty() && identity.cluster().isEmpty()) {
            callers.add(caller);
        }
        return new RaftPeerStatus(
                identity, options.peers(), running().map(this::ownProgress).orElse(null), announced);
    }

    /** Looks at the leader at once, rather than at the next round. */
    void suspectLeader() {
        suspiciousUntil = System.nanoTime() + ASK_TIMEOUT.toNanos();
        LockSupport.unpark(thread);
    }

    @Override
    public void close() {
        closed = true;
        transport.close();
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        monitor.close();
        stopRatis();
    }

    private void run() {
        while (!closed) {
            boolean hurry = false;
            try {
                watchPeers();
                openData();
                RatisServer current = server;
                if (current != null && !identity.admitted()) {
                    seekAdmission(current);
                } else if (current != null) {
                    hurry = succeedDeadLeader(current);
                    eachRound.run();
                }
            } catch (IOException | RuntimeException e) {
                note(e);
            }
            LockSupport.parkNanos((hurry ? HURRIED_INTERVAL : SETTLED_INTERVAL).toNanos());
        }
    }

    private void note(Exception failure) {
        if (failure instanceof JournalException) {
            trouble = RaftTransport.describe(failure);
        } else {
            trouble = "the Raft log in %s cannot be used (%s)"
                    .formatted(options.directory(), RaftTransport.describe(failure));
        }
    }

    private void watchPeers() {
        RatisServer current = server;
        Set<String> addresses = new HashSet<>();
        if (current != null) {
            current.voters().stream()
                    .filter(it -> !it.id().equals(identity.id()))
                    .forEach(it -> addresses.add(it.address()));
        }
        if (current == null || !identity.admitted()) {
            addresses.addAll(options.peers());
            addresses.addAll(callers);
            identity.founders().stream()
                    .filter(it -> !it.id().equals(identity.id()))
                    .forEach(it -> addresses.add(it.address()));
            // Any member that a newcomer is given will do, since it names the others.
            monitor.answers().stream()
                    .map(RaftPeerStatus::progress)
                    .flatMap(progress -> progress == null ? Stream.empty() : progress.voters().stream())
                    .forEach(it -> addresses.add(it.address()));
        }
        addresses.remove(options.address());
        monitor.watch(addresses);
    }

    /** Leaves Ratis running on the right data, or throws. */
    private void openData() throws IOException {
        startOverIfSuperseded();
        if (identity.cluster().isEmpty()) {
            identity = RaftClusterFormation.decide(identity, options, monitor, callers)
                    .write(options.directory());
        }
        removed = removed || isRemoved();
        if (removed) {
            stopRatis();
            throw new JournalException(
                    "this server was removed from its cluster; to add it again, delete %s and restart it with --join"
                            .formatted(options.directory()));
        }
        RatisServer current = server;
        String failure = current == null ? null : current.failure().orElse(null);
        if (failure != null) {
            stopRatis();
            restartAt = System.nanoTime() + RESTART_DELAY.toNanos();
            throw new IOException(failure);
        } else if (current != null && current.isStuckInElection()) {
            trouble = noLeader(current);
            stopRatis();
        }
        if (server == null && System.nanoTime() - restartAt >= 0) {
            restartAt = System.nanoTime() + RESTART_DELAY.toNanos();
            RatisServer started = new RatisServer(options, identity, transport, changed);
            server = started;
            requireSameAddress(started);
            watchPeers();
            changed.run();
        }
    }

    private void requireSameAddress(RatisServer started) {
        for (RaftMember voter : started.voters()) {
            if (voter.id().equals(identity.id()) && !voter.address().equals(options.address()) && !started.isAlone()) {
                stopRatis();
                throw new JournalException.Unusable(
                        "the other servers know this one as %1$s; start it there, or delete %2$s and start it with --join and --replace %1$s"
                                .formatted(ServerPorts.publicAddressOf(voter.address()), options.directory()));
            }
        }
    }

    /** Servers of a cluster that was given up for lost would otherwise elect a leader of their own when they return. */
    private void startOverIfSuperseded() throws IOException {
        for (RaftPeerStatus peer : monitor.answers()) {
            RaftIdentity other = peer.identity();
            if (!removed && other.supersedes().contains(identity.cluster())) {
                log.warn(
                        "The cluster was recovered without this server, which joins it anew. Its old data stays in {}",
                        identity.storage(options.directory()));
                stopRatis();
                identity = RaftIdentity.fresh()
                        .in(other.cluster(), other.founders(), other.supersedes())
                        .write(options.directory());
                restartAt = System.nanoTime();
                trouble = "this server is joining its recovered cluster";
            }
        }
    }

    /** A leader of this term or a later one has every committed configuration, so its word is final. */
    private boolean isRemoved() {
        RatisServer current = server;
        return current != null
                && identity.admitted()
                && monitor.sightings().stream()
                        .filter(sighting -> sighting.askedAt() - admittedAt > 0)
                        .flatMap(sighting -> sighting.answer().stream())
                        .filter(peer -> peer.identity().cluster().equals(identity.cluster()))
                        .map(RaftPeerStatus::progress)
                        .anyMatch(peer -> peer != null
                                && peer.leads()
                                && peer.term() >= current.term()
                                && !identity.isAmong(peer.voters()));
    }

    private void seekAdmission(RatisServer current) throws IOException {
        if (current.machine().isAdmitted()) {
            identity = identity.asAdmitted().write(options.directory());
            admittedAt = System.nanoTime();
            trouble = NOT_RUNNING;
            return;
        }
        trouble = "this server is joining its cluster";
        for (RaftPeerStatus peer : monitor.answers()) {
            RaftProgress leader = peer.progress();
            if (leader != null
                    && leader.leads()
                    && peer.identity().cluster().equals(identity.cluster())
                    && !identity.isAmong(leader.voters())) {
                try {
                    RaftMembership.send(
                            transport,
                            monitor.addressOf(peer),
                            new RaftMembership.MemberChange(
                                    new RaftMember(identity.id(), options.address()),
                                    requireNonNullElse(options.replaces(), "")));
                } catch (IOException e) {
                    trouble = "this server could not join its cluster: " + RaftTransport.describe(e);
                    LockSupport.parkNanos(RESTART_DELAY.toNanos());
                }
            }
        }
    }

    /**
     * The election timeout is long, so that a pause does not unseat a leader. But a leader whose port refuses connections
     * need not be waited out. Once a majority has found that, the one among them with the longest log campaigns. Returns
     * whether to look again soon.
     */
    private boolean succeedDeadLeader(RatisServer current) throws IOException {
        RaftMember leader = current.otherLeader().orElse(null);
        if (leader == null || !(System.nanoTime() - suspiciousUntil < 0 || isGone(leader))) {
            return false;
        }
        List<RaftPeerStatus> answers = monitor.ask(ASK_TIMEOUT, _ -> false);
        RaftProgress own = ownProgress(current);
        Set<String> agreeing = new HashSet<>();
        for (RaftPeerStatus peer : answers) {
            RaftProgress other = peer.progress();
            if (other != null
                    && other.term() == own.term()
                    && identity.cluster().equals(peer.identity().cluster())) {
                int longer = RaftProgress.BY_LOG.compare(other, own);
                if (!other.leaderGone()
                        || longer > 0
                        || (longer == 0 && peer.id().compareTo(identity.id()) < 0)) {
                    return true;
                }
                agreeing.add(peer.id());
            }
        }
        if (own.leaderGone() && current.isMajorityWith(agreeing)) {
            current.campaignToSucceed(leader);
        }
        return true;
    }

    private boolean isGone(RaftMember leader) {
        return monitor.sighting(leader.address())
                .filter(it -> it.failure() instanceof ConnectException
                        || (it.failure() == null && progress(leader).isEmpty()))
                .isPresent();
    }

    private RaftProgress ownProgress(RatisServer current) {
        long term = current.term();
        boolean leads = current.leads();
        TermIndex last = current.lastEntry();
        return new RaftProgress(
                term,
                leads,
                current.otherLeader().filter(this::isGone).isPresent(),
                last.getTerm(),
                last.getIndex(),
                current.voters());
    }

    private void stopRatis() {
        RatisServer current = server;
        server = null;
        if (current != null) {
            try {
                current.close();
            } catch (IOException e) {
                log.warn("Raft did not stop cleanly: {}", e.toString());
            }
        }
    }
}
