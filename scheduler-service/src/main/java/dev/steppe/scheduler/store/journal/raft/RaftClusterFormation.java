package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.scheduler.store.journal.JournalException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Decides which cluster a server without data belongs to. A cluster is founded only when every one of its peers has said
 * that it has no data either, so servers that lost their disks never start an empty cluster beside the real one. Only the
 * first peer founds it, and the others learn of it by asking. A server that has no peers may have been the first of a
 * cluster that has grown since, so any member that calls it counts as a peer.
 */
final class RaftClusterFormation {
    private RaftClusterFormation() {}

    /** The identity with its cluster. Throws, saying what it waits for, while that cannot be decided. */
    static RaftIdentity decide(RaftIdentity own, RaftOptions options, RaftPeerMonitor monitor, Set<String> callers) {
        for (RaftPeerStatus peer : monitor.answers()) {
            RaftIdentity other = peer.identity();
            if (peer.leads() || own.isAmong(other.founders())) {
                return own.in(other.cluster(), other.founders(), other.supersedes());
            }
        }
        List<RaftMember> founders = new ArrayList<>(List.of(new RaftMember(own.id(), options.address())));
        List<String> obstacles = new ArrayList<>();
        Set<String> peers = new TreeSet<>(callers);
        peers.addAll(options.peers());
        for (String address : peers) {
            if (!address.equals(options.address())) {
                RaftPeerMonitor.Sighting sighting = monitor.sighting(address).orElse(null);
                RaftPeerStatus peer =
                        sighting == null ? null : sighting.answer().orElse(null);
                if (peer == null) {
                    obstacles.add(unreachable(address, sighting));
                } else if (!peer.identity().cluster().isEmpty()) {
                    obstacles.add(
                            ServerPorts.publicAddressOf(address)
                                    + " has data but does not lead; if a majority is lost for good, run `steppe server --recover` there");
                } else if (!peer.peers().equals(options.peers())) {
                    obstacles.add(ServerPorts.publicAddressOf(address) + " was started with other --peers");
                } else {
                    founders.add(new RaftMember(peer.id(), address));
                }
            }
        }
        if (obstacles.isEmpty()
                && (options.peers().isEmpty() || options.peers().getFirst().equals(options.address()))) {
            return own.in(UUID.randomUUID().toString(), founders, List.of());
        }
        throw new JournalException("this server has no data, and waits to form or join a cluster"
                + (obstacles.isEmpty() ? "" : ": " + String.join("; ", obstacles)));
    }

    /** A server that was once started alone would otherwise pass over --peers or --join, and serve a cluster of its own. */
    static void requireNoOtherCluster(RaftIdentity own, RaftOptions options, RaftPeerMonitor monitor) {
        for (RaftPeerStatus peer : monitor.answers()) {
            RaftIdentity other = peer.identity();
            if (other.admitted()
                    && !other.cluster().equals(own.cluster())
                    && !own.supersedes().contains(other.cluster())
                    && !other.supersedes().contains(own.cluster())) {
                throw new JournalException.Unusable(
                        "%1$s holds a cluster of one, but %2$s belongs to another; to join that, move the directory away, and to keep this one, leave %2$s out of --peers and --join"
                                .formatted(options.directory(), ServerPorts.publicAddressOf(monitor.addressOf(peer))));
            }
        }
    }

    private static String unreachable(String address, RaftPeerMonitor.@Nullable Sighting sighting) {
        IOException failure = sighting == null ? null : sighting.failure();
        return "%s does not answer on its Raft port, %d%s"
                .formatted(
                        ServerPorts.publicAddressOf(address),
                        ServerPorts.raftPortOf(address),
                        failure == null ? "" : " (" + RaftTransport.describe(failure) + ")");
    }
}
