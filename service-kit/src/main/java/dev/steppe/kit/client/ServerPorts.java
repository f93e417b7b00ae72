package dev.steppe.kit.client;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import java.net.InetSocketAddress;
import java.net.URI;

/** The ports of a {@code steppe server}, which all follow from its public one. Addresses are {@code host:port}. */
public final class ServerPorts {
    public static final int DEFAULT_PUBLIC = 4646;
    public static final int PUBLIC_TO_SCHEDULER = 1;
    public static final int SCHEDULER_TO_RAFT = 2;
    public static final int MAX_SCHEDULER = 65_535 - SCHEDULER_TO_RAFT;
    public static final int MAX_PUBLIC = MAX_SCHEDULER - PUBLIC_TO_SCHEDULER;

    private ServerPorts() {}

    /** The scheduler of the server that {@code flag} names as {@code HOST} or {@code HOST:PORT}. */
    public static String schedulerOf(String flag, String server) {
        URI uri = ServerAddressParser.tryParse(server.strip())
                .filter(it -> it.getPort() != 0 && it.getPort() <= MAX_PUBLIC)
                .orElseThrow(() -> new StartupException("%s takes servers' addresses such as 10.0.0.1:4646, but got %s"
                        .formatted(flag, Problems.quote(server))));
        return uri.getHost() + ":" + ((uri.getPort() < 0 ? DEFAULT_PUBLIC : uri.getPort()) + PUBLIC_TO_SCHEDULER);
    }

    public static String publicAddressOf(String scheduler) {
        URI uri = URI.create("http://" + scheduler);
        return uri.getHost() + ":" + (uri.getPort() - PUBLIC_TO_SCHEDULER);
    }

    public static InetSocketAddress raftOf(String scheduler) {
        return new InetSocketAddress(URI.create("http://" + scheduler).getHost(), raftPortOf(scheduler));
    }

    public static int raftPortOf(String scheduler) {
        return URI.create("http://" + scheduler).getPort() + SCHEDULER_TO_RAFT;
    }
}
