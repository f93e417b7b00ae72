package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.evaluation.EvaluationBroker;
import dev.steppe.scheduler.evaluation.EvaluationBrokerSettings;
import dev.steppe.scheduler.evaluation.EvaluationDelivery;
import dev.steppe.scheduler.evaluation.FailedEvaluationReaper;
import dev.steppe.scheduler.evaluation.blocked.BlockedEvaluationWatcher;
import dev.steppe.scheduler.evaluation.worker.InProcessWorkerToLeaderClient;
import dev.steppe.scheduler.evaluation.worker.SchedulingWorker;
import dev.steppe.scheduler.fleet.agent.HeartbeatSettings;
import dev.steppe.scheduler.fleet.agent.HeartbeatWatcher;
import dev.steppe.scheduler.fleet.agent.PostRestoreRecoveryWatcher;
import dev.steppe.scheduler.fleet.drain.DrainWatcher;
import dev.steppe.scheduler.fleet.gc.GarbageCollector;
import dev.steppe.scheduler.fleet.gc.RetentionSettings;
import dev.steppe.scheduler.fleet.rebalance.RebalanceWatcher;
import dev.steppe.scheduler.restore.RestoredStateFactory;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.deployment.DeploymentWatcher;
import dev.steppe.scheduler.workload.launch.PeriodicJobWatcher;
import dev.steppe.scheduler.workload.waiting.WaitingJobWatcher;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The real commands, broker, worker and watchers on one thread, with model agents and a clock that only its caller
 * moves. Every commit is checked against the {@link CommitInvariants}.
 */
public final class SimulatedCluster {
    /** Short enough that the heartbeat watcher does not take it for a stall of its own. */
    static final Duration TICK = Duration.ofSeconds(2);
    /** After so long, a silent node has been noticed. */
    public static final Duration SILENCE = Duration.ofSeconds(22);

    /** By how much a restore raises the index. */
    static final long RESTORE_GAP = 1_000_000;

    private static final HeartbeatSettings HEARTBEATS =
            new HeartbeatSettings(Duration.ofSeconds(5), Duration.ofSeconds(15), Duration.ofSeconds(30));
    private static final int MOST_ROUNDS = 500;

    private final InMemoryStateWriter writer;
    private final RandomGenerator random;
    private final EvaluationBroker broker;
    private final InProcessWorkerToLeaderClient leader;
    private final HeartbeatWatcher heartbeats = new HeartbeatWatcher(HEARTBEATS);
    private final GarbageCollector collector;
    private final SingleCopyInvariants oneCopy = new SingleCopyInvariants(this);
    private final SimulatedVolumes volumes = new SimulatedVolumes(this);
    private final Supplier<Duration> exitTimes;
    private final List<LeaderWatcher> addedWatchers = new ArrayList<>();
    private final Map<String, SimulatedNodeAgent> agents = new TreeMap<>();
    private final List<StateCommit> placements = new ArrayList<>();
    private List<SteppedWatcher> watchers = List.of();
    private CommitListener narrator = _ -> {};
    private CommitInvariants invariants = new CommitInvariants(ClusterState.NEW, false, this::ran);
    private StoppedReleaseInvariants stoppedReleases = new StoppedReleaseInvariants();
    private UnaryOperator<Node> equipment = node -> node;
    private long incarnation;

    /** A state, and what the checks knew of it. */
    public record Backup(ClusterState state, StoppedReleaseInvariants stoppedReleases) {
        public static final Backup NONE = new Backup(ClusterState.NEW, new StoppedReleaseInvariants());
    }

    /** With nodes "n1" and on, each in the rack of its number: "r1" and on. */
    public static SimulatedCluster of(int nodes) {
        SimulatedCluster cluster = new SimulatedCluster(1, RetentionSettings.DEFAULTS);
        IntStream.rangeClosed(1, nodes).forEach(number -> cluster.join("n" + number, "r" + number));
        return cluster;
    }

    SimulatedCluster(long seed, RetentionSettings retention) {
        this(seed, retention, () -> Duration.ZERO);
    }

    /** @param exitTimes how long each task takes to exit once it is told to */
    SimulatedCluster(long seed, RetentionSettings retention, Supplier<Duration> exitTimes) {
        this.exitTimes = exitTimes;
        SplittableRandom seeds = new SplittableRandom(seed);
        SchedulerCallLatencyMetrics calls = new SchedulerCallLatencyMetrics(new CompositeMeterRegistry());
        writer = new InMemoryStateWriter(seeds.nextLong());
        random = seeds.split();
        broker = new EvaluationBroker(EvaluationBrokerSettings.DEFAULTS, writer);
        leader = new InProcessWorkerToLeaderClient(broker, writer, calls);
        collector = new GarbageCollector(retention, calls);
        writer.listen(broker);
        writer.listen(commit -> watchers.forEach(watcher -> watcher.offer(commit)));
        writer.listen(commit -> narrator.committed(commit));
        writer.listen(commit -> {
            // The rules rely on what version 2 stores.
            if (commit.after().featureVersion() >= 2) {
                oneCopy.committed(commit);
                stoppedReleases.committed(commit);
                invariants.committed(commit);
                MoveInvariants.committed(commit);
                if (commit.edits(AllocationTable.TABLE).stream().anyMatch(edit -> edit.before() == null)) {
                    placements.add(commit);
                }
            }
        });
        changeLeader();
    }

    /** Starts over at feature version 1, and returns a live list of the writes that are refused for that. */
    List<String> startAtFirstVersion() {
        writer.load(ClusterState.EMPTY);
        return writer.refusedForVersion();
    }

    public ClusterState state() {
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
        join(equipment.apply(SampleData.node(nodeId).withMeta(Map.of("rack", rack))));
    }

    /** Changes each node that joins by its name alone. */
    void equipWith(UnaryOperator<Node> change) {
        equipment = change;
    }

    public void join(Node node) {
        agents.computeIfAbsent(node.id(), _ -> new SimulatedNodeAgent(this, node, exitTimes))
                .join(node);
    }

    public SimulatedNodeAgent agent(String nodeId) {
        return Objects.requireNonNull(agents.get(nodeId));
    }

    public void collectGarbage() {
        collector.force(writer);
    }

    /** Forgets all that the leader held in memory: tokens, timers and what the watchers knew. */
    public void changeLeader() {
        broker.end();
        broker.begin(state());
        Stream<LeaderWatcher> always = Stream.of(
                heartbeats,
                new BlockedEvaluationWatcher(),
                new FailedEvaluationReaper(broker),
                new DeploymentWatcher(),
                new DrainWatcher(),
                new RebalanceWatcher(),
                new PeriodicJobWatcher(),
                new WaitingJobWatcher(),
                new PostRestoreRecoveryWatcher(),
                volumes.newWatcher(),
                collector);
        watchers = Stream.concat(always, addedWatchers.stream())
                .map(watcher -> new SteppedWatcher(watcher, state(), now()))
                .toList();
    }

    /** Runs these too, under this leader and every later one. */
    void add(List<LeaderWatcher> more) {
        addedWatchers.addAll(more);
        changeLeader();
    }

    public Backup backUp() {
        return new Backup(state(), stoppedReleases.copy());
    }

    /** Begins a new incarnation. Each agent finds out at its next heartbeat. */
    public void restore(Backup backup) {
        long index = Math.max(state().index(), backup.state().index()) + RESTORE_GAP;

        ClusterState restored = backup.state().index() == 0
                ? ClusterState.NEW
                : RestoredStateFactory.of(backup.state(), state(), index, now(), random);
        writer.load(restored);
        incarnation++;
        oneCopy.restored();
        invariants = new CommitInvariants(restored, true, this::ran);
        stoppedReleases = backup.stoppedReleases().copy();
        changeLeader();
    }

    /** The journal is wiped while no scheduler runs. */
    public void loseJournal() {
        restore(Backup.NONE);
    }

    long incarnation() {
        return incarnation;
    }

    /** Does all that can be done without time passing. */
    public void settle() {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            long before = state().index();
            boolean worked = work(InterleavingLeaderClient.Meddler.NONE);
            watchers.forEach(watcher -> watch(watcher, Integer.MAX_VALUE));
            for (SimulatedNodeAgent agent : agents.values()) {
                agent.run();
                agent.report();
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
        agents.values().forEach(SimulatedNodeAgent::heartbeat);
    }

    /** Whether the agents' routes would take a heartbeat or a report from the node, or have it register again. */
    boolean inSession(String nodeId) {
        Node node = state().nodes().rows().get(nodeId);
        return node != null
                && node.status() == NodeStatus.READY
                && !state().nodeCredentials().isAwaited(nodeId);
    }

    /** Takes a sign of life from a node, and says whether it was accepted. */
    boolean hear(String nodeId) {
        boolean accepted = inSession(nodeId);
        if (accepted) {
            heartbeats.recordHeartbeat(nodeId, now());
        }
        return accepted;
    }

    void hearReport(String nodeId) {
        heartbeats.recordReport(nodeId, now());
    }

    /** Whether its agent has the allocation. One that is new to the scheduler is then being adopted, not placed. */
    boolean ran(Allocation row) {
        return agent(row.nodeId()).task(row.id()).isPresent();
    }

    /** Lets a worker take one evaluation to its end, and says whether there was one. */
    boolean work(InterleavingLeaderClient.Meddler meddler) {
        EvaluationDelivery delivery = leader.dequeue(Duration.ZERO).orElse(null);
        if (delivery == null) {
            return false;
        }
        try {
            new SchedulingWorker(new InterleavingLeaderClient(leader, meddler), _ -> state(), writer, random)
                    .process(delivery);
        } catch (Refusal refusal) {
            assertThatThrownBy(() -> broker.outstanding(delivery.receipt()), "a worker was refused: %s", refusal)
                    .isInstanceOf(Refusal.class);
        }
        return true;
    }

    void watch(SteppedWatcher watcher, int mostCommits) {
        watcher.step(mostCommits, now(), writer);
    }

    public void listen(CommitListener listener) {
        writer.listen(listener);
    }

    StateCommandSubmitter commands() {
        return writer;
    }

    SimulatedVolumes volumes() {
        return volumes;
    }

    /** The commits that added allocations. */
    List<StateCommit> placements() {
        return placements;
    }

    SingleCopyInvariants oneCopy() {
        return oneCopy;
    }

    StoppedReleaseInvariants stoppedReleases() {
        return stoppedReleases;
    }

    List<SteppedWatcher> watchers() {
        return watchers;
    }

    Collection<SimulatedNodeAgent> agents() {
        return agents.values();
    }

    void audit() {
        invariants.audit(state());
    }

    /** Shows each commit to {@code listener} before it is checked. */
    void narrate(CommitListener listener) {
        narrator = listener;
    }
}
