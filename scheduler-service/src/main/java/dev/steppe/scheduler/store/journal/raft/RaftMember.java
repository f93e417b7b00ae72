package dev.steppe.scheduler.store.journal.raft;

import org.apache.ratis.protocol.RaftPeer;

/** A server in the Raft configuration: its ID, and its scheduler's {@code host:port}. */
record RaftMember(String id, String address) {
    static RaftMember of(RaftPeer peer) {
        return new RaftMember(peer.getId().toString(), peer.getAddress());
    }

    RaftPeer toPeer() {
        return RaftPeer.newBuilder().setId(id).setAddress(address).build();
    }
}
