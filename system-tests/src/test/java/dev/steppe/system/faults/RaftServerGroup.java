package dev.steppe.system.faults;

import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * {@code steppe server}s, numbered from 0, with a network between them that can be cut. Each has a hosts file of its own, in
 * which every other server's name leads to a relay on a loopback address that only this pair uses.
 */
final class RaftServerGroup implements AutoCloseable {
    static final int FOUNDERS = 3;
    static final int SPARE = 3;

    private record Link(int from, int to, CuttableTcpProxy relay) {}

    private final ProcessSandbox sandbox;
    private final List<Integer> ports =
            Stream.generate(ProcessSandbox::freeServerPort).limit(SPARE + 1).toList();
    private final Map<Integer, LaunchedProcess> processes = new ConcurrentHashMap<>();
    private final List<Link> links = new ArrayList<>();

    RaftServerGroup(ProcessSandbox sandbox) throws IOException {
        this.sandbox = sandbox;
        for (int from = 0; from <= SPARE; from++) {
            StringBuilder hosts = new StringBuilder("127.0.0.1 localhost server-" + from + "\n");
            for (int to = 0; to <= SPARE; to++) {
                if (to != from) {
                    InetAddress relay = InetAddress.ofLiteral("127.0.%d.%d".formatted(from + 1, to + 1));
                    hosts.append(relay.getHostAddress())
                            .append(" server-")
                            .append(to)
                            .append('\n');
                    for (int port : List.of(ports.get(to) + 1, ports.get(to) + 3)) {
                        links.add(new Link(from, to, new CuttableTcpProxy(relay, port, port)));
                    }
                }
            }
            Files.writeString(sandbox.path("hosts-" + from), hosts);
        }
    }

    /** As {@code --peers} names it. */
    String address(int server) {
        return "server-" + server + ":" + ports.get(server);
    }

    Path data(int server) {
        return sandbox.path("server-" + server);
    }

    LaunchedServer gateway(int server) {
        return new LaunchedServer(processes.get(server), URI.create("http://127.0.0.1:" + ports.get(server)));
    }

    LaunchedServer scheduler(int server) {
        return new LaunchedServer(processes.get(server), URI.create("http://127.0.0.1:" + (ports.get(server) + 1)));
    }

    int numberOf(LaunchedServer scheduler) {
        return ports.indexOf(scheduler.uri().getPort() - 1);
    }

    /** Does not wait for it. */
    LaunchedProcess start(int server, Object... flags) {
        String founders = IntStream.range(0, FOUNDERS).mapToObj(this::address).collect(Collectors.joining(","));
        List<Object> args = new ArrayList<>(List.of("server", "--port", ports.get(server), "--data-dir", data(server)));
        args.addAll(
                server == SPARE
                        ? List.of("--advertise", address(server), "--join", founders)
                        : List.of("--peers", founders));
        args.addAll(FaultTestCluster.SCHEDULER_FLAGS);
        args.addAll(List.of(flags));
        processes.put(
                server,
                sandbox.steppeWith(
                        Map.of(
                                "STEPPE_CLUSTER_SECRET", ProcessSandbox.CLUSTER_SECRET,
                                "STEPPE_JOIN_TOKEN", ProcessSandbox.JOIN_TOKEN,
                                "STEPPE_JAVA_OPTS",
                                        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djdk.net.hosts.file="
                                                + sandbox.path("hosts-" + server)),
                        args.toArray()));
        return processes.get(server);
    }

    /** Loses every byte that one server sends to the other, on the connections of both. */
    void cutTraffic(int from, int to) {
        cutCalls(from, to);
        links.stream()
                .filter(link -> link.from() == to && link.to() == from)
                .forEach(link -> link.relay().cutReplies());
    }

    /** Cuts only the connections that one server makes to the other, as a firewall does. */
    void cutCalls(int from, int to) {
        links.stream()
                .filter(link -> link.from() == from && link.to() == to)
                .forEach(link -> link.relay().cutRequests());
    }

    void mend() {
        links.forEach(link -> link.relay().mend());
    }

    @Override
    public void close() throws IOException {
        for (Link link : links) {
            link.relay().close();
        }
    }
}
