package dev.steppe.system.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.steppe.system.harness.ProcessSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * One cluster lives through a sequence of faults, and every invariant is checked after each. By default the short set
 * runs once. {@code -Dfaults=all} or {@code -Dfaults=NAME,NAME} chooses others, {@code -Dfaults.rounds} repeats them, and
 * {@code -Dfaults.seed} shuffles them.
 */
class FaultTest {
    private static final String SHORT_SET = "kill-leader,pause-leader,fail-over-redis,wipe-redis,isolate-leader";
    private static final List<String> CHOSEN =
            List.of(System.getProperty("faults", SHORT_SET).split(",", -1));
    private static final int ROUNDS = Integer.getInteger("faults.rounds", 1);
    private static final long SEED = Long.getLong("faults.seed", 1);

    private record Fault(String name, ThrowingConsumer<FaultInjector> strike) {}

    private static final List<Fault> ON_REDIS = List.of(
            new Fault("kill-leader", FaultInjector::killLeader),
            new Fault("stop-leader", FaultInjector::stopLeader),
            new Fault("pause-leader", FaultInjector::pauseLeader),
            new Fault("kill-follower", FaultInjector::killFollowerMidEvaluation),
            new Fault("kill-gateway", FaultInjector::killGateway),
            new Fault("kill-redis-primary", FaultInjector::killRedisPrimary),
            new Fault("pause-redis-primary", FaultInjector::pauseRedisPrimary),
            new Fault("fail-over-redis", FaultInjector::failOverRedis),
            new Fault("kill-redis-replica", FaultInjector::killRedisReplica),
            new Fault("restart-redis", FaultInjector::restartRedis),
            new Fault("wipe-redis", FaultInjector::wipeAndRestoreRedis),
            new Fault("fill-redis-memory", FaultInjector::fillRedisMemory),
            new Fault("cut-agent-off", FaultInjector::cutAgentOff));
    private static final List<Fault> ON_RAFT = List.of(
            new Fault("kill-leader", FaultInjector::killLeader),
            new Fault("stop-leader", FaultInjector::stopLeader),
            new Fault("pause-leader", FaultInjector::pauseLeader),
            new Fault("kill-follower", FaultInjector::killFollowerMidEvaluation),
            new Fault("cut-agent-off", FaultInjector::cutAgentOff),
            new Fault("isolate-leader", RaftFaultInjector.of(RaftFaultInjector::isolateLeader)),
            new Fault("deafen-leader", RaftFaultInjector.of(RaftFaultInjector::deafenLeader)),
            new Fault("mute-leader", RaftFaultInjector.of(RaftFaultInjector::muteLeader)),
            new Fault("split-follower", RaftFaultInjector.of(RaftFaultInjector::splitLeaderFromFollower)),
            new Fault("fill-leaders-disk", RaftFaultInjector.of(RaftFaultInjector::fillLeadersDisk)),
            new Fault("tear-log", RaftFaultInjector.of(RaftFaultInjector::killAllAndTearLog)),
            new Fault("wipe-leader", RaftFaultInjector.of(RaftFaultInjector::wipeLeader)),
            new Fault("change-members", RaftFaultInjector.of(RaftFaultInjector::changeMembers)),
            new Fault("lose-majority", RaftFaultInjector.of(RaftFaultInjector::loseMajorityAndRecover)));
    private static final List<Fault> EMBEDDED = List.of(
            new Fault("fill-disk", FaultInjector::fillEmbeddedDisk),
            new Fault("kill-only-scheduler", FaultInjector::killLeader));

    private final Random random = new Random(SEED);
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final ProcessSandbox sandbox = open(new ProcessSandbox());
    private boolean broken;

    @BeforeAll
    static void checkTheChoice() {
        assertThat(CHOSEN)
                .isSubsetOf(Stream.concat(
                                Stream.of("all"),
                                Stream.of(ON_REDIS, ON_RAFT, EMBEDDED)
                                        .flatMap(List::stream)
                                        .map(Fault::name))
                        .toList());
    }

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }

    @TestFactory
    Stream<DynamicTest> threeSchedulersOnRedisSurvive() throws Exception {
        return run(ON_REDIS, () -> new FaultTestCluster(sandbox, new RedisSentinelGroup(sandbox)));
    }

    @TestFactory
    Stream<DynamicTest> threeRaftServersSurvive() throws Exception {
        return run(ON_RAFT, () -> new FaultTestCluster(open(new RaftServerGroup(sandbox)), sandbox));
    }

    @TestFactory
    Stream<DynamicTest> anEmbeddedJournalSurvives() throws Exception {
        return run(EMBEDDED, () -> new FaultTestCluster(sandbox, null));
    }

    private Stream<DynamicTest> run(List<Fault> known, Callable<FaultTestCluster> start) throws Exception {
        List<Fault> sequence = sequence(known);
        if (sequence.isEmpty()) {
            return Stream.empty();
        }
        FaultInjector faults;
        try {
            faults = underLoad(open(start.call()));
        } catch (AssertionError e) {
            throw new AssertionError("the cluster did not start; logs: " + keepLogs(), e);
        }
        return sequence.stream().map(fault -> DynamicTest.dynamicTest(fault.name(), () -> survive(fault, faults)));
    }

    private FaultInjector underLoad(FaultTestCluster cluster) throws IOException {
        ClusterInvariants invariants = open(new ClusterInvariants(cluster, sandbox.path("starts")));
        LoadGenerator load = open(new LoadGenerator(cluster, SEED));
        invariants.watchPlacements(load.ledger());
        load.awaitProgress();
        return new FaultInjector(cluster, load, invariants, random);
    }

    private List<Fault> sequence(List<Fault> known) {
        List<Fault> round = new ArrayList<>(known);
        round.removeIf(fault -> !CHOSEN.contains("all") && !CHOSEN.contains(fault.name()));
        List<Fault> sequence = new ArrayList<>();
        for (int i = 0; i < ROUNDS; i++) {
            Collections.shuffle(round, random);
            sequence.addAll(round);
        }
        return sequence;
    }

    private void survive(Fault fault, FaultInjector faults) throws IOException {
        assumeFalse(broken, "an earlier fault broke the cluster");
        Instant start = Instant.now();
        try {
            fault.strike().accept(faults);
            faults.cluster().awaitWhole();
            faults.load().awaitProgress();
            faults.load().locks().awaitProgress();
            faults.invariants().check(faults.load().ledger());
        } catch (Throwable failure) {
            broken = true;
            throw new AssertionError(
                    "%s (seed %d, begun at %s): %s%nViolations: %s%nLogs: %s"
                            .formatted(
                                    fault.name(),
                                    SEED,
                                    start,
                                    failure.getMessage(),
                                    faults.load().ledger().violations(),
                                    keepLogs()),
                    failure);
        }
        System.out.printf(
                "survived %s in %d s; %s, and %d turns at a lock%n",
                fault.name(),
                Duration.between(start, Instant.now()).toSeconds(),
                faults.load().ledger(),
                faults.load().locks().turns());
    }

    private Path keepLogs() throws IOException {
        Path kept = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "fault-logs-");
        try (Stream<Path> files = Files.list(sandbox.path("."))) {
            for (Path log :
                    files.filter(file -> file.toString().endsWith(".log")).toList()) {
                Files.copy(log, kept.resolve(log.getFileName()));
            }
        }
        return kept;
    }

    private <T extends AutoCloseable> T open(T resource) {
        opened.push(resource);
        return resource;
    }
}
