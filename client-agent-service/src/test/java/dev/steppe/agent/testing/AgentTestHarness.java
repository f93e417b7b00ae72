package dev.steppe.agent.testing;

import dev.steppe.agent.AgentApplication;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.kit.RunningService;
import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A real agent in this JVM, with a fake scheduler. Closing it ends every task. */
public final class AgentTestHarness implements AutoCloseable {
    private final FakeScheduler scheduler = new FakeScheduler();
    private final HttpConnectionPool connections = new HttpConnectionPool();
    private final Path dataDir;
    private final List<String> flags;
    private RunningService agent;

    public AgentTestHarness(Path dataDir, String... flags) throws IOException {
        this.dataDir = dataDir;
        this.flags = List.of(flags);
        start();
    }

    public void start() {
        Stream<String> usual = Stream.of(
                "--port",
                "0",
                "--name",
                "node-1",
                "--raw-exec",
                "--join-token",
                "a-join-token-for-tests",
                "--data-dir",
                dataDir.toString(),
                "--schedulers",
                scheduler.url());
        Stream<String> noDns = flags.contains("--dns-port") ? Stream.empty() : Stream.of("--dns-port", "0");
        agent = AgentApplication.SERVICE.start(
                Stream.of(usual, noDns, flags.stream()).flatMap(part -> part).toArray(String[]::new));
    }

    /** Stops the agent and leaves its tasks running. */
    public void leave() {
        agent.close();
        agent = null;
    }

    public RunningService agent() {
        return agent;
    }

    public FakeScheduler scheduler() {
        return scheduler;
    }

    public Path file(String id, String path) {
        return dataDir.resolve("alloc").resolve(id).resolve(path);
    }

    /** A file of the allocation, or nothing if it is not there. */
    public String read(String id, String path) throws IOException {
        return Files.exists(file(id, path)) ? Files.readString(file(id, path)) : "";
    }

    /** The standard output of the task "main", once it holds {@code text}. */
    public String output(String id, String text) {
        return FakeScheduler.until(() -> read(id, "alloc/logs/main.stdout.0"), output -> output.contains(text));
    }

    /** Places the allocation, and returns its ID once it has reached the status. */
    public String run(Assignment assignment, ClientStatus status) {
        String id = scheduler.put(assignment);
        scheduler.await(id, status);
        return id;
    }

    public TaskState state(String id, String task) {
        return scheduler.report(id).taskStates().get(task);
    }

    public List<String> events(String id, String task) {
        return state(id, task).events().stream().map(TaskEvent::type).toList();
    }

    /** A ticket for the request, as a gateway would bring it. */
    public static String ticket(String method, String target) {
        return FakeScheduler.TICKETS.issue(method, target, Instant.now());
    }

    /** Calls the agent's own server, and returns the status and the body with a space between. */
    public String call(String method, String target, String body) throws IOException {
        return send(InternalHttpRequest.of(method, target)
                .body(body.replace('\'', '"').getBytes(StandardCharsets.UTF_8))
                .header(AgentTicketSigner.HEADER, ticket(method, target)));
    }

    public String get(String target) throws IOException {
        return call("GET", target, "");
    }

    public String send(InternalHttpRequest call) throws IOException {
        try (InternalHttpResponse reply = open(call)) {
            return reply.status() + " " + new String(reply.body().readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    public InternalHttpResponse open(InternalHttpRequest call) throws IOException {
        FakeScheduler.until(() -> agent.bean(NodeHeartbeatLoop.class).session(), Optional::isPresent);
        return connections.open(agent.uri(), call);
    }

    /** Whether the process exists, and is not merely waiting to be reaped. */
    public static boolean isAlive(String pid) {
        return ProcessHandle.of(Long.parseLong(pid.strip()))
                .flatMap(it -> it.info().command())
                .isPresent();
    }

    @Override
    public void close() {
        if (agent == null) {
            start();
        }
        agent.bean(AllocationManager.class).suspend();
        leave();
        scheduler.close();
        connections.close();
    }
}
