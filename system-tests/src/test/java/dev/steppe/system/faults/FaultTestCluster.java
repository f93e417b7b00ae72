package dev.steppe.system.faults;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Schedulers, gateways and two small agents. The second agent's network can be cut. The last gateway is a process of its
 * own, which no fault touches.
 */
final class FaultTestCluster implements AutoCloseable {
    static final String STEADY_NODE = "node-1";
    static final String CABLED_NODE = "node-2";
    static final int NODE_MEMORY_MB = 160;

    /** With one worker each, followers get a share of the evaluations. Snapshots and trimming happen all the time. */
    static final List<Object> SCHEDULER_FLAGS = List.of(
            "--workers",
            1,
            "--snapshot-after-kib",
            512,
            "--evaluation-nack-timeout",
            "8s",
            "--heartbeat-failover-grace",
            "45s");

    private final ProcessSandbox sandbox;
    private final @Nullable RaftServerGroup raft;
    private final @Nullable RedisSentinelGroup redis;
    private final List<LaunchedServer> schedulers = new CopyOnWriteArrayList<>();
    private final List<LaunchedServer> gateways = new CopyOnWriteArrayList<>();
    private final List<CuttableTcpProxy> cables = new ArrayList<>();
    private final int consulPort = ProcessSandbox.freePort();

    /** Three schedulers on {@code redis}, or one on its embedded journal. */
    FaultTestCluster(ProcessSandbox sandbox, @Nullable RedisSentinelGroup redis) throws IOException {
        this.sandbox = sandbox;
        this.redis = redis;
        this.raft = null;
        for (int i = 0; i < (redis == null ? 1 : 3); i++) {
            int port = ProcessSandbox.freePort();
            schedulers.add(scheduler(port));
        }
        gateways.add(sandbox.gateway(ProcessSandbox.freePort(), addresses()));
        startTheRest();
    }

    /** Three servers, each both a scheduler and a gateway. */
    FaultTestCluster(RaftServerGroup raft, ProcessSandbox sandbox) throws IOException {
        this.sandbox = sandbox;
        this.redis = null;
        this.raft = raft;
        for (int server = 0; server < RaftServerGroup.FOUNDERS; server++) {
            raft.start(server);
            schedulers.add(raft.scheduler(server));
            gateways.add(raft.gateway(server));
        }
        startTheRest();
    }

    private void startTheRest() throws IOException {
        for (LaunchedServer scheduler : schedulers) {
            cables.add(new CuttableTcpProxy(scheduler.uri().getPort()));
        }
        gateways.add(sandbox.gateway(ProcessSandbox.freePort(), addresses()));
        sandbox.agent(STEADY_NODE, addresses(), "--memory-mb", NODE_MEMORY_MB, "--consul-port", consulPort);
        sandbox.agent(CABLED_NODE, cables.stream().map(CuttableTcpProxy::uri).toList(), "--memory-mb", NODE_MEMORY_MB);
        awaitWhole();
    }

    /** Consul's API on the steady node. */
    URI consul() {
        return URI.create("http://127.0.0.1:" + consulPort);
    }

    RedisSentinelGroup redis() {
        return requireNonNull(redis);
    }

    RaftServerGroup raft() {
        return requireNonNull(raft);
    }

    List<LaunchedServer> schedulers() {
        return schedulers;
    }

    List<LaunchedServer> gateways() {
        return gateways;
    }

    List<CuttableTcpProxy> cables() {
        return cables;
    }

    void run(Object... command) {
        LaunchedProcess process = sandbox.run(Map.of(), command);
        assertThat(process.awaitExit()).as(process::output).isZero();
    }

    /** Reads through a gateway, until there is an answer. */
    JsonNode get(String path) {
        return Waits.until("an answer to " + path, () -> tryGet(gateways.getLast(), path), Optional::isPresent)
                .orElseThrow();
    }

    static Optional<JsonNode> tryGet(LaunchedServer server, String path) {
        try {
            ApiTestClient.Reply reply =
                    server.api().withTimeout(Duration.ofSeconds(15)).request("GET", path, null);
            return reply.status() == 200 ? Optional.of(reply.json()) : Optional.empty();
        } catch (UncheckedIOException _) {
            return Optional.empty();
        }
    }

    LaunchedServer leader() {
        String address = get("/v1/status/leader").asString();
        return schedulers.stream()
                .filter(server -> address.endsWith(":" + server.uri().getPort()))
                .findFirst()
                .orElseThrow();
    }

    JsonNode node(String name) {
        return get("/v1/nodes")
                .valueStream()
                .filter(node -> node.path("Name").asString().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The processes of the tasks that run on a node. */
    List<ProcessHandle> tasksOn(String node) {
        return sandbox.tasks().stream()
                .filter(task -> task.info().command().orElse("").endsWith("/sleep"))
                .filter(task -> worksIn(task, sandbox.path(node)))
                .toList();
    }

    /** Starts a scheduler or a gateway again, on its old port and data. */
    void restart(LaunchedServer ended) {
        if (raft != null) {
            int server = raft.numberOf(ended);
            raft.start(server);
            schedulers.set(server, raft.scheduler(server));
            gateways.set(server, raft.gateway(server));
            return;
        }
        int port = ended.uri().getPort();
        schedulers.replaceAll(server -> server.equals(ended) ? scheduler(port) : server);
        gateways.replaceAll(server -> server.equals(ended) ? sandbox.gateway(port, addresses()) : server);
    }

    /** Waits until every part is up and in its role. */
    void awaitWhole() {
        Optional.ofNullable(redis).ifPresent(RedisSentinelGroup::awaitWhole);
        schedulers.forEach(server -> server.process()
                .await("its health", () -> tryGet(server, "/v1/agent/health").isPresent()));
        gateways.forEach(LaunchedServer::awaitLeader);
        if (raft != null) {
            awaitHealthyServers(RaftServerGroup.FOUNDERS);
        }
        Waits.until(
                "two ready nodes",
                () -> get("/v1/nodes").findValuesAsString("Status"),
                List.of("ready", "ready")::equals);
    }

    /** The route answers 200 only while every server is healthy. */
    void awaitHealthyServers(int count) {
        Waits.until(
                count + " healthy servers",
                () -> get("/v1/operator/autopilot/health").path("Servers").size() == count);
    }

    private static boolean worksIn(ProcessHandle process, Path directory) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(directory);
        } catch (IOException _) {
            return false;
        }
    }

    private List<URI> addresses() {
        return schedulers.stream().map(LaunchedServer::uri).toList();
    }

    private LaunchedServer scheduler(int port) {
        List<Object> flags = new ArrayList<>(SCHEDULER_FLAGS);
        if (redis != null) {
            flags.addAll(List.of("--redis", redis.url()));
        }
        return sandbox.scheduler(port, flags.toArray());
    }

    @Override
    public void close() throws IOException {
        for (CuttableTcpProxy cable : cables) {
            cable.close();
        }
    }
}
