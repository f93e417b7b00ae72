package dev.steppe.cli.raft;

import dev.steppe.cli.client.ApiPath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name one server. */
final class RaftPeerOptions {
    @Option(
            names = "-peer-address",
            paramLabel = "HOST:PORT",
            description = "The server's address, as in --peers or list-peers.")
    private @Nullable String address;

    @Option(names = "-peer-id", paramLabel = "ID", description = "The server's ID.")
    private @Nullable String id;

    ApiPath select(String route) {
        return ApiPath.of(route).with("address", address).with("id", id);
    }

    Optional<String> named() {
        return Optional.ofNullable(address != null ? address : id);
    }
}
