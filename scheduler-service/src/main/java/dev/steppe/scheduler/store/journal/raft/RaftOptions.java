package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.kit.tls.ClientTlsContextSource;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one server takes part in a Raft journal. A server goes by its scheduler's {@code host:port}.
 *
 * @param listen where to accept other servers, or null for a server that stays alone
 * @param peers the first members if they include {@code address}, else members of the cluster to join
 * @param replaces a member whose place this server takes when it joins
 * @param secret what the servers of this region prove to each other
 */
public record RaftOptions(
        Path directory,
        String address,
        @Nullable InetSocketAddress listen,
        List<String> peers,
        @Nullable String replaces,
        Duration electionTimeout,
        String secret,
        ClientTlsContextSource tls) {
    public RaftOptions {
        peers = peers.stream().distinct().sorted().toList();
    }

    @Override
    public String toString() {
        return "RaftOptions[" + address + "]";
    }
}
