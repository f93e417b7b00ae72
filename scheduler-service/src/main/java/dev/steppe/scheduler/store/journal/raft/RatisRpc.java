package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.raft.RaftTransport.PeerCall;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;

/** Plugs {@link RaftTransport} into Ratis. */
final class RatisRpc implements ServerFactory, RaftServerRpc {
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);

    /** Ratis makes this from its name, and asks it for the instance that {@link #parameters} holds. */
    static final class Loader implements RpcType {
        @Override
        public String name() {
            return Loader.class.getName();
        }

        @Override
        public RpcFactory newFactory(Parameters parameters) {
            return parameters.getNonNull(name(), RatisRpc.class);
        }
    }

    private final RaftTransport transport;
    private final Map<String, String> addresses = new ConcurrentHashMap<>();
    private final Map<RaftPeerId, LogAppender> appenders = new ConcurrentHashMap<>();

    RatisRpc(RaftTransport transport) {
        this.transport = transport;
    }

    Parameters parameters() {
        Parameters parameters = new Parameters();
        parameters.put(getRpcType().name(), this, RatisRpc.class);
        return parameters;
    }

    /** The senders of the log to each follower. Those of an earlier term have stopped, and ignore any signal. */
    Collection<LogAppender> appenders() {
        return appenders.values();
    }

    /** Hands a call to Ratis, unless it is meant for an earlier server at this address. */
    static byte[] answer(RaftServer server, PeerCall call, byte[] bytes) throws IOException {
        MessageLite reply = switch (call) {
            case REQUEST_VOTE -> {
                RequestVoteRequestProto request = RequestVoteRequestProto.parseFrom(bytes);
                yield addressee(server, request.getServerRequest()).requestVote(request);
            }
            case APPEND_ENTRIES -> {
                AppendEntriesRequestProto request = AppendEntriesRequestProto.parseFrom(bytes);
                yield addressee(server, request.getServerRequest()).appendEntries(request);
            }
            case INSTALL_SNAPSHOT -> {
                InstallSnapshotRequestProto request = InstallSnapshotRequestProto.parseFrom(bytes);
                yield addressee(server, request.getServerRequest()).installSnapshot(request);
            }
            case START_ELECTION -> {
                StartLeaderElectionRequestProto request = StartLeaderElectionRequestProto.parseFrom(bytes);
                yield addressee(server, request.getServerRequest()).startLeaderElection(request);
            }
            case STATUS, CHANGE_MEMBERS -> throw new IllegalArgumentException(call + " is not a call of Ratis's");
        };
        return reply.toByteArray();
    }

    @Override
    public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
        return RequestVoteReplyProto.parseFrom(send(request.getServerRequest(), PeerCall.REQUEST_VOTE, request));
    }

    @Override
    public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request) throws IOException {
        return AppendEntriesReplyProto.parseFrom(send(request.getServerRequest(), PeerCall.APPEND_ENTRIES, request));
    }

    @Override
    public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) throws IOException {
        return InstallSnapshotReplyProto.parseFrom(
                send(request.getServerRequest(), PeerCall.INSTALL_SNAPSHOT, request));
    }

    @Override
    public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
            throws IOException {
        return StartLeaderElectionReplyProto.parseFrom(
                send(request.getServerRequest(), PeerCall.START_ELECTION, request));
    }

    @Override
    public LogAppender newLogAppender(RaftServer.Division server, LeaderState state, FollowerInfo follower) {
        LogAppender appender = ServerFactory.super.newLogAppender(server, state, follower);
        appenders.put(follower.getId(), appender);
        return appender;
    }

    @Override
    public void addRaftPeers(Collection<RaftPeer> peers) {
        peers.forEach(peer -> addresses.put(peer.getId().toString(), peer.getAddress()));
    }

    @Override
    public RaftServerRpc newRaftServerRpc(RaftServer server) {
        return this;
    }

    @Override
    public RpcType getRpcType() {
        return new Loader();
    }

    /** Ratis only reports this. The transport listens, and outlives any one Ratis server. */
    @Override
    public InetSocketAddress getInetSocketAddress() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    @Override
    public void handleException(RaftPeerId peer, Exception failure, boolean reconnect) {}

    @Override
    public void start() {}

    @Override
    public void close() {}

    private byte[] send(RaftRpcRequestProto header, PeerCall call, MessageLite request) throws IOException {
        String address = requireNonNull(addresses.get(header.getReplyId().toStringUtf8()));
        return transport.call(address, call, request.toByteArray(), CALL_TIMEOUT);
    }

    private static RaftServer addressee(RaftServer server, RaftRpcRequestProto header) throws IOException {
        if (!header.getReplyId().equals(server.getId().toByteString())) {
            throw new IOException("another server has taken that member's address");
        }
        return server;
    }
}
