package dev.steppe.dev;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** How a {@code steppe server} finds its cluster. The first three matter only while its data directory is empty. */
@ConfigurationProperties("steppe")
record ServerMembershipSettings(
        @Flag("The cluster's first servers as HOST:PORT, this one included. With none, it is a cluster of one.")
        @DefaultValue
        List<String> peers,

        @Flag("Servers, as HOST:PORT, of a running cluster that this one is to join.") @DefaultValue
        List<String> join,

        @Flag("The server, as HOST:PORT, whose place this one takes when it joins.") @Nullable
        String replace,

        @Flag(
                "Makes this stopped server a cluster of one, after a majority of the servers is lost for good, and exits.")
        boolean recover) {
    ServerMembershipSettings {
        if (!peers.isEmpty() && !join.isEmpty()) {
            throw new StartupException("give either --peers or --join, not both");
        }
    }
}
