package dev.steppe.agent.node;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.net.URI;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The schedulers, for a cluster of {@code steppe server}s. */
@ConfigurationProperties("steppe")
public record ServerListSettings(
        @Flag("The servers as HOST:PORT, as in their --peers.") @DefaultValue
        List<String> servers) {
    /** The schedulers that either this or {@code --schedulers} names. */
    List<URI> schedulers(List<URI> named) {
        if (named.isEmpty() == servers.isEmpty()) {
            throw new StartupException(
                    named.isEmpty()
                            ? "--schedulers (or STEPPE_SCHEDULERS) is required, such as http://127.0.0.1:4647; or for `steppe server`s, --servers"
                            : "give either --schedulers or --servers, not both");
        }
        return named.isEmpty()
                ? servers.stream()
                        .map(server -> URI.create("http://" + ServerPorts.schedulerOf("--servers", server)))
                        .toList()
                : named;
    }
}
