package dev.steppe.scheduler;

import dev.steppe.kit.client.ServerAddressParser;
import dev.steppe.kit.client.ServerPorts;
import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.scheduler.store.journal.VotingGroup;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** A scheduler's part in a Raft journal. {@code steppe server} sets these from flags of its own. */
@ConfigurationProperties("steppe")
public record RaftSettings(
        @Flag("Keeps the journal in Raft, whose port is two above the scheduler's.")
        boolean raft,

        @Flag(
                "With --raft: the first schedulers as HOST:PORT, this one included. Without this one, schedulers of a cluster to join.")
        @DefaultValue
        List<String> raftPeers,

        @Flag("With --raft: the scheduler, as HOST:PORT, whose place this one takes when it joins.") @Nullable
        String raftReplace,

        @Flag("On Raft, how long a leader that is frozen or cut off keeps its place. A dead one is replaced sooner.")
        @DefaultValue("1s")
        Duration raftElectionTimeout) {
    public RaftSettings {
        raftPeers =
                raftPeers.stream().map(peer -> hostPort("--raft-peers", peer)).toList();
        raftReplace = raftReplace == null ? null : hostPort("--raft-replace", raftReplace);
        if (!raft && (!raftPeers.isEmpty() || raftReplace != null)) {
            throw new StartupException("--raft-peers and --raft-replace need --raft");
        } else if (raftPeers.size() > VotingGroup.MAX_VOTERS) {
            throw new StartupException("a cluster has at most " + VotingGroup.MAX_VOTERS + " servers");
        } else if (raftReplace != null && raftPeers.isEmpty()) {
            throw new StartupException("a server can replace another only in a cluster that it joins");
        } else if (raftElectionTimeout.compareTo(Duration.ofMillis(200)) < 0
                || raftElectionTimeout.compareTo(Duration.ofMinutes(1)) > 0) {
            throw new StartupException("--raft-election-timeout must be between 200ms and 1m");
        }
    }

    private static String hostPort(String flag, String text) {
        URI uri = ServerAddressParser.parse(flag, text.strip());
        if (uri.getPort() < 1 || uri.getPort() > ServerPorts.MAX_SCHEDULER) {
            throw new StartupException(
                    "%s needs each scheduler's port, but got %s".formatted(flag, Problems.quote(text)));
        }
        return uri.getRawAuthority();
    }
}
