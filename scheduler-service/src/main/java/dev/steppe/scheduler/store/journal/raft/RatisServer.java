package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.protocol.exceptions.LeaderNotReadyException;
import org.apache.ratis.protocol.exceptions.LeaderSteppingDownException;
import org.apache.ratis.protocol.exceptions.NotLeaderException;
import org.apache.ratis.protocol.exceptions.ReconfigurationInProgressException;
import org.apache.ratis.protocol.exceptions.ReconfigurationTimeoutException;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.ProtoUtils;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.apache.ratis.util.function.CheckedSupplier;
import org.springframework.core.NestedExceptionUtils;

/** One run of Ratis on this server's data. After a failure of the disk, {@link RaftSupervisor} starts another. */
final class RatisServer implements AutoCloseable {
    private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration TRANSFER_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration WAKE_INTERVAL = Duration.ofMillis(20);
    private static final Duration STUCK_ELECTION = Duration.ofSeconds(15);
    private static final int MESSAGE_BYTES = 2 * AppendFragments.FRAGMENT_BYTES;
    private static final int SEGMENT_BYTES = 4 << 20;

    private final RaftServer server;
    private final RaftServer.Division division;
    private final JournalStateMachine machine;
    private final RatisRpc rpc;
    private final TermIndex lastEntryAtStart;
    private final ClientId client = ClientId.randomId();
    private volatile long leaderHeardAt = System.nanoTime();

    RatisServer(RaftOptions options, RaftIdentity identity, RaftTransport transport, Runnable changed)
            throws IOException {
        Path storage = identity.groupStorage(options.directory());
        if (Files.getFileStore(options.directory()).getUsableSpace() < 2L * SEGMENT_BYTES) {
            throw new IOException("No space left on device");
        }
        try {
            RaftLogFiles.mendTornWrite(storage);
            machine = new JournalStateMachine(storage, identity.id(), changed);
        } catch (RaftLogFiles.DamagedException e) {
            throw RaftLogFiles.damaged(options.directory(), RaftTransport.describe(e));
        }
        if (identity.admitted()
                && (Files.notExists(storage.resolve("current/raft-meta"))
                        || (!RaftLogFiles.exist(storage) && machine.getLatestSnapshot() == null))) {
            throw RaftLogFiles.damaged(options.directory(), "its log or its vote is missing");
        }
        List<RaftMember> firstVoters = identity.isAmong(identity.founders()) ? identity.founders() : List.of();
        RaftGroup group = RaftGroup.valueOf(
                RaftGroupId.valueOf(UUID.fromString(identity.cluster())),
                firstVoters.stream().map(RaftMember::toPeer).toList());
        rpc = new RatisRpc(transport);
        server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(identity.id()))
                .setGroup(group)
                .setStateMachine(machine)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setProperties(properties(
                        identity.storage(options.directory()), options.electionTimeout(), firstVoters.size() == 1))
                .setParameters(rpc.parameters())
                .build();
        try {
            server.start();
            division = server.getDivision(group.getGroupId());
            lastEntryAtStart = lastEntry();
            if (log().getStartIndex() > log().getSnapshotIndex() + 1) {
                throw new IllegalStateException("the snapshot that its log continues is missing");
            }
        } catch (IOException | RuntimeException e) {
            server.close();
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(e);
            if (cause instanceof FileSystemException || cause instanceof FileNotFoundException) {
                throw new IOException(cause.toString(), e);
            }
            throw RaftLogFiles.damaged(options.directory(), String.valueOf(cause.getMessage()));
        }
    }

    private RaftProperties properties(Path storage, Duration electionTimeout, boolean foundedAlone) {
        RaftProperties properties = new RaftProperties();
        RaftConfigKeys.Rpc.setType(properties, rpc.getRpcType());
        RaftServerConfigKeys.setStorageDir(properties, List.of(storage.toFile()));
        RaftServerConfigKeys.setStagingTimeout(properties, millis(10_000));

        RaftServerConfigKeys.Rpc.setTimeoutMin(properties, millis(electionTimeout.toMillis()));
        RaftServerConfigKeys.Rpc.setTimeoutMax(properties, millis(electionTimeout.toMillis() * 3 / 2));
        if (foundedAlone) {
            // It starts at once. If it has company by now, the pre-vote keeps it from unseating a leader.
            RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, millis(10));
            RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(properties, millis(100));
        }
        RaftServerConfigKeys.Rpc.setSleepTime(properties, millis(100));
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(
                properties, millis(electionTimeout.toMillis() * 5));
        // No request is ever sent twice, so nothing needs the replies that Ratis remembers.
        RaftServerConfigKeys.RetryCache.setExpiryTime(properties, millis(1_000));

        // Logging the commit index would double the syncs, and saves only the wait for a leader after a restart.
        RaftServerConfigKeys.Log.setLogMetadataEnabled(properties, false);
        RaftServerConfigKeys.Log.setAppendEntriesComposeEnabled(properties, false);
        RaftServerConfigKeys.Log.setPurgeGap(properties, 1);
        RaftServerConfigKeys.Log.setSegmentSizeMax(properties, SizeInBytes.valueOf(SEGMENT_BYTES));
        RaftServerConfigKeys.Log.setPreallocatedSize(properties, SizeInBytes.valueOf(MESSAGE_BYTES));
        RaftServerConfigKeys.Log.setSegmentCacheNumMax(properties, 1);
        RaftServerConfigKeys.Log.setWriteBufferSize(properties, SizeInBytes.valueOf(MESSAGE_BYTES + 8L));
        RaftServerConfigKeys.Log.Appender.setBufferByteLimit(properties, SizeInBytes.valueOf(MESSAGE_BYTES));
        RaftServerConfigKeys.Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.valueOf(MESSAGE_BYTES));
        return properties;
    }

    JournalStateMachine machine() {
        return machine;
    }

    RaftLog log() {
        return division.getRaftLog();
    }

    long term() {
        return division.getInfo().getCurrentTerm();
    }

    /** Whether this server leads, and has applied everything that earlier leaders committed. */
    boolean leads() {
        return division.getInfo().isLeader()
                && division.getInfo().isLeaderReady()
                && failure().isEmpty();
    }

    /** The leader, unless it is unknown or this server itself. */
    Optional<RaftMember> otherLeader() {
        return Optional.ofNullable(division.getInfo().getLeaderId())
                .filter(id -> !id.equals(server.getId()))
                .map(id -> division.getRaftConf().getPeer(id))
                .map(RaftMember::of);
    }

    Duration sinceLeaderContact() {
        return Duration.ofNanos(System.nanoTime() - leaderHeardAt);
    }

    TermIndex lastEntry() {
        TermIndex last = log().getLastEntryTermIndex();
        SnapshotInfo snapshot = last == null ? machine.getLatestSnapshot() : null;
        return last != null ? last : snapshot != null ? snapshot.getTermIndex() : TermIndex.INITIAL_VALUE;
    }

    /** Ratis applies its log anew after a start, and until it is through, the journal would seem to have gone back. */
    boolean hasReplayed() {
        TermIndex applied = machine.getLastAppliedTermIndex();
        return applied.getIndex() >= lastEntryAtStart.getIndex() || applied.getTerm() > lastEntryAtStart.getTerm();
    }

    /** The voters. While they are being changed, these are the old ones and the new ones. */
    List<RaftMember> voters() {
        return division.getRaftConf().getAllPeers().stream()
                .map(RaftMember::of)
                .sorted(Comparator.comparing(RaftMember::address))
                .toList();
    }

    boolean isAlone() {
        return division.getRaftConf().getAllPeers().size() == 1;
    }

    long configurationIndex() {
        return division.getRaftConf().getLogEntryIndex();
    }

    /** Whether this server and those others are a majority, both before and after a change that is under way. */
    boolean isMajorityWith(Set<String> ids) {
        RaftConfiguration configuration = division.getRaftConf();
        return Stream.of(configuration.getCurrentPeers(), configuration.getPreviousPeers())
                .filter(peers -> !peers.isEmpty())
                .allMatch(peers -> peers.size()
                        < 2
                                * peers.stream()
                                        .filter(peer -> peer.getId().equals(server.getId())
                                                || ids.contains(peer.getId().toString()))
                                        .count());
    }

    /** Why this run is of no more use. */
    Optional<String> failure() {
        return machine.failure()
                .or(() -> Optional.of("Ratis has stopped")
                        .filter(_ -> !division.getInfo().isAlive()));
    }

    /** Ratis never leaves an election in which it could not store its own vote. */
    boolean isStuckInElection() {
        return division.getInfo().isCandidate()
                && division.getInfo().getRoleInfoProto().getRoleElapsedTimeMs() > STUCK_ELECTION.toMillis();
    }

    byte[] answer(RaftTransport.PeerCall call, byte[] request) throws IOException {
        if (call == RaftTransport.PeerCall.APPEND_ENTRIES) {
            leaderHeardAt = System.nanoTime();
        }
        return RatisRpc.answer(server, call, request);
    }

    /** Returns once a majority has synced the entries. One thread may call at a time. */
    void append(List<JournalEntry> entries) {
        List<CompletableFuture<RaftClientReply>> replies = new ArrayList<>();
        for (ByteString fragment : AppendFragments.split(entries)) {
            if (replies.size() >= 2 * SEGMENT_BYTES / AppendFragments.FRAGMENT_BYTES) {
                awaitWrite(replies.removeFirst());
            }
            replies.add(submit(fragment));
        }
        if (!awaitWrite(replies.getLast())
                .getMessage()
                .getContent()
                .equals(JournalStateMachine.ACCEPTED.getContent())) {
            throw JournalException.Rejected.outOfOrder();
        }
    }

    /** Tells the followers what is committed, which they would otherwise learn only from the next heartbeat. */
    void sendHeartbeats() {
        rpc.appenders().forEach(LogAppender::triggerHeartbeat);
    }

    /** A new server gets the log, or the snapshot, before it counts as a voter. */
    void setVoters(List<RaftMember> voters) {
        await(
                request(() -> server.setConfigurationAsync(new SetConfigurationRequest(
                        client,
                        server.getId(),
                        division.getGroup().getGroupId(),
                        CallId.getAndIncrement(),
                        voters.stream().map(RaftMember::toPeer).toList()))),
                CATCH_UP_TIMEOUT);
    }

    void transferLeadership(String id) {
        await(
                request(() -> server.transferLeadershipAsync(new TransferLeadershipRequest(
                        client,
                        server.getId(),
                        division.getGroup().getGroupId(),
                        CallId.getAndIncrement(),
                        RaftPeerId.valueOf(id),
                        TRANSFER_TIMEOUT.toMillis()))),
                TRANSFER_TIMEOUT.multipliedBy(2));
    }

    /** Starts an election now, as if that leader had asked for one. */
    void campaignToSucceed(RaftMember leader) throws IOException {
        server.startLeaderElection(StartLeaderElectionRequestProto.newBuilder()
                .setServerRequest(RaftRpcRequestProto.newBuilder()
                        .setRequestorId(RaftPeerId.valueOf(leader.id()).toByteString())
                        .setReplyId(server.getId().toByteString())
                        .setRaftGroupId(ProtoUtils.toRaftGroupIdProtoBuilder(
                                division.getGroup().getGroupId())))
                .setLeaderLastEntry(lastEntry().toProto())
                .build());
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private CompletableFuture<RaftClientReply> submit(ByteString fragment) {
        // The division takes the request on this thread, where the server would pass it to another and wait.
        return request(() -> ((RaftClientAsynchronousProtocol) division)
                .submitClientRequestAsync(RaftClientRequest.newBuilder()
                        .setClientId(client)
                        .setServerId(server.getId())
                        .setGroupId(division.getMemberId().getGroupId())
                        .setCallId(CallId.getAndIncrement())
                        .setType(RaftClientRequest.writeRequestType())
                        .setMessage(Message.valueOf(fragment))
                        .build()));
    }

    private static CompletableFuture<RaftClientReply> request(
            CheckedSupplier<CompletableFuture<RaftClientReply>, IOException> send) {
        try {
            return send.get();
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private RaftClientReply awaitWrite(CompletableFuture<RaftClientReply> reply) {
        try {
            return await(reply, WRITE_TIMEOUT);
        } catch (JournalException e) {
            if (e.getCause() instanceof TimeoutException) {
                machine.fail("a write has hung"); // a leader whose disk hangs would keep its place with heartbeats
            }
            throw e;
        }
    }

    private RaftClientReply await(CompletableFuture<RaftClientReply> pending, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            try {
                RaftClientReply reply = pending.get(WAKE_INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
                if (reply.isSuccess()) {
                    return reply;
                }
                throw explain(reply.getException());
            } catch (TimeoutException e) {
                String failure = failure().orElse(null);
                if (failure != null) {
                    throw new JournalException("the Raft log failed: " + failure);
                } else if (System.nanoTime() - deadline > 0) {
                    throw new JournalException("the other servers did not answer in time", e);
                }
                // An appender misses a signal that comes just before it waits, and would sleep until its next
                // heartbeat.
                rpc.appenders().forEach(LogAppender::notifyLogAppender);
            } catch (ExecutionException e) {
                throw explain(requireNonNullElse(e.getCause(), e));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new JournalException("the wait for the other servers was interrupted", e);
            }
        }
    }

    /** A leader that has lost its place gives one answer whether or not it had logged the request. */
    private static JournalException explain(Throwable failure) {
        return switch (failure) {
            case LeaderSteppingDownException _, LeaderNotReadyException _ -> JournalException.Rejected.fenced();
            case ReconfigurationInProgressException _ ->
                new JournalException.Rejected("another change of the servers is under way");
            case ReconfigurationTimeoutException _ ->
                new JournalException.Rejected("the leader cannot reach the new server's Raft port");
            case NotLeaderException _ -> new JournalException("this server has lost the leadership", failure);
            default -> new JournalException("Raft failed: " + failure.getMessage(), failure);
        };
    }

    private static TimeDuration millis(long millis) {
        return TimeDuration.valueOf(millis, TimeUnit.MILLISECONDS);
    }
}
