package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.api.Calls;
import dev.steppe.scheduler.deployment.DeploymentWatcher;
import dev.steppe.scheduler.drain.DrainWatcher;
import dev.steppe.scheduler.evaluation.BlockedEvaluations;
import dev.steppe.scheduler.evaluation.Broker;
import dev.steppe.scheduler.evaluation.BrokerSettings;
import dev.steppe.scheduler.evaluation.Delivery;
import dev.steppe.scheduler.evaluation.FailedEvaluations;
import dev.steppe.scheduler.gc.GarbageCollector;
import dev.steppe.scheduler.gc.Retention;
import dev.steppe.scheduler.launch.PeriodicWatcher;
import dev.steppe.scheduler.node.ApplyReports;
import dev.steppe.scheduler.node.HeartbeatSettings;
import dev.steppe.scheduler.node.Heartbeats;
import dev.steppe.scheduler.node.RegisterNode;
import dev.steppe.scheduler.node.SetNodeStatus;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.testing.MemoryWriter;
import dev.steppe.scheduler.testing.Samples;
import dev.steppe.scheduler.worker.LocalLeader;
import dev.steppe.scheduler.worker.Worker;
import dev.steppe.scheduler.writer.Command;
import dev.steppe.scheduler.writer.CommitListener;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The real commands, broker, worker and watchers on one thread, with model agents and a clock that only its caller
 * moves. Every commit is checked against the {@link Invariants}.
 */
public final class Cluster {
    /** Short enough that the heartbeat watcher does not take it for a stall of its own. */
    static final Duration TICK = Duration.ofSeconds(2);
    /** After so long, a silent node has been noticed. */
    public static final Duration SILENCE = Duration.ofSeconds(22);

    private static final HeartbeatSettings HEARTBEATS =
            new HeartbeatSettings(Duration.ofSeconds(5), Duration.ofSeconds(15), Duration.ofSeconds(30));
    private static final int MOST_ROUNDS = 500;

    private final MemoryWriter writer;
    private final RandomGenerator random;
    private final Broker broker;
    private final LocalLeader leader;
    private final Heartbeats heartbeats = new Heartbeats(HEARTBEATS);
    private final GarbageCollector collector;
    private final Invariants invariants = new Invariants();
    private final Map<String, ModelAgent> agents = new TreeMap<>();
    private List<DrivenWatcher> watchers = List.of();
    private CommitListener narrator = _ -> {};

    /** With nodes "n1" and on, each in the rack of its number: "r1" and on. */
    public static Cluster of(int nodes) {
        Cluster cluster = new Cluster(1, Retention.DEFAULTS);
        IntStream.rangeClosed(1, nodes).forEach(number -> cluster.join("n" + number, "r" + number));
        return cluster;
    }

    Cluster(long seed, Retention retention) {
        SplittableRandom seeds = new SplittableRandom(seed);
        Calls calls = new Calls(new CompositeMeterRegistry());
        writer = new MemoryWriter(seeds.nextLong());
        random = seeds.split();
        broker = new Broker(BrokerSettings.DEFAULTS, writer);
        leader = new LocalLeader(broker, writer, calls);
        collector = new GarbageCollector(retention, calls);
        writer.listen(broker);
        writer.listen(commit -> watchers.forEach(watcher -> watcher.offer(commit)));
        writer.listen(commit -> narrator.committed(commit));
        writer.listen(invariants);
        changeLeader();
    }

    public State state() {
        return writer.state();
    }

    public Instant now() {
        return writer.instant();
    }

    /** Decides a command, and leaves what follows from it for later. */
    public <R> R submit(Command<R> command) {
        return writer.run(command);
    }

    /** Decides a command, and does all that follows from it at once. */
    public <R> R run(Command<R> command) {
        R reply = submit(command);
        settle();
        return reply;
    }

    /** Adds a node, or changes the rack of one. */
    public void join(String nodeId, String rack) {
        join(Samples.node(nodeId).withMeta(Map.of("rack", rack)));
    }

    public void join(Node node) {
        agents.computeIfAbsent(node.id(), ModelAgent::new);
        submit(new RegisterNode(new NodeRegistration(node, "secret", false, List.of())));
    }

    public ModelAgent agent(String nodeId) {
        return Objects.requireNonNull(agents.get(nodeId));
    }

    public void collectGarbage() {
        collector.force(writer);
    }

    /** Forgets all that the leader held in memory: tokens, timers and what the watchers knew. */
    public void changeLeader() {
        broker.end();
        broker.begin(state());
        watchers = Stream.of(
                        heartbeats,
                        new BlockedEvaluations(),
                        new FailedEvaluations(broker),
                        new DeploymentWatcher(),
                        new DrainWatcher(),
                        new PeriodicWatcher(),
                        collector)
                .map(watcher -> new DrivenWatcher(watcher, state(), now()))
                .toList();
    }

    /** Does all that can be done without time passing. */
    public void settle() {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            long before = state().index();
            boolean worked = work(MeddledLeader.Meddler.NONE);
            watchers.forEach(watcher -> watch(watcher, Integer.MAX_VALUE));
            for (ModelAgent agent : agents.values()) {
                agent.run(state(), now());
                report(agent);
            }
            if (!worked && state().index() == before) {
                return;
            }
        }
        throw new AssertionError("the cluster keeps changing although no time passes");
    }

    /** Lets time pass, with everything done as soon as it is due. */
    public void pass(Duration time) {
        settle();
        for (Instant end = now().plus(time); now().isBefore(end); ) {
            advance(Collections.min(List.of(TICK, Duration.between(now(), end))));
            settle();
        }
    }

    /** Moves the clock, and does nothing but hear the heartbeats. */
    void advance(Duration time) {
        writer.advance(time);
        agents.values().forEach(this::hearFrom);
    }

    private void hearFrom(ModelAgent agent) {
        Node node = state().nodes().rows().get(agent.nodeId());
        if (agent.connected() && node != null) {
            heartbeats.beat(node.id(), now());
            if (node.status() != NodeStatus.READY) {
                submit(new SetNodeStatus(node.id(), false));
            }
        }
    }

    /** Lets a worker take one evaluation to its end, and says whether there was one. */
    boolean work(MeddledLeader.Meddler meddler) {
        Delivery delivery = leader.dequeue(Duration.ZERO).orElse(null);
        if (delivery == null) {
            return false;
        }
        try {
            new Worker(new MeddledLeader(leader, meddler), _ -> state(), writer, random).process(delivery);
        } catch (Refusal refusal) {
            assertThatThrownBy(() -> broker.outstanding(delivery.receipt()), "a worker was refused: %s", refusal)
                    .isInstanceOf(Refusal.class);
        }
        return true;
    }

    void watch(DrivenWatcher watcher, int mostCommits) {
        watcher.step(mostCommits, now(), writer);
    }

    void report(ModelAgent agent) {
        Map<String, AllocationReport> reports = agent.takeReports();
        if (!reports.isEmpty()) {
            hearFrom(agent);
            submit(new ApplyReports(reports));
        }
    }

    List<DrivenWatcher> watchers() {
        return watchers;
    }

    List<ModelAgent> agents() {
        return List.copyOf(agents.values());
    }

    Invariants invariants() {
        return invariants;
    }

    /** Shows each commit to {@code listener} before it is checked. */
    void narrate(CommitListener listener) {
        narrator = listener;
    }
}
