package dev.steppe.scheduler.simulation;

import static dev.steppe.model.job.AccessMode.SINGLE_NODE_WRITER;
import static dev.steppe.scheduler.simulation.CommitInvariants.require;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Volume;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.gc.RetentionSettings;
import dev.steppe.scheduler.fleet.volume.claim.ClaimObstacles;
import dev.steppe.scheduler.fleet.volume.claim.ClaimTransitions;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Jobs compete for a few volumes while plug-ins fail, nodes are lost, leaders change and backups are restored. */
class VolumeSimulationTest {
    private static final long SEEDS = Long.getLong("simulation.seeds", 150);
    private static final long FIRST = Long.getLong("simulation.first", 1);
    private static final int STEPS = 500;
    private static final List<String> NODES = List.of("n1", "n2", "n3");
    private static final List<String> JOBS = List.of("a", "b", "c", "d");
    private static final AccessMode[] MODES = AccessMode.values();

    @Test
    void noVolumeEverHasTooManyWritersAndNoClaimIsLeft() {
        assertThat(failures(false).limit(3)).isEmpty();
    }

    @Test
    void anOperatorWhoReleasesTheClaimOfANodeThatStillWritesIsCaught() {
        assertThat(failures(true).filter(it -> it.contains("more writers than")).findFirst())
                .isPresent();
    }

    private static Stream<String> failures(boolean careless) {
        return LongStream.range(FIRST, FIRST + SEEDS).boxed().mapMulti((seed, found) -> {
            try {
                new VolumeStory(seed, careless).run();
            } catch (AssertionError | RuntimeException e) {
                found.accept("seed %d: %s at %s"
                        .formatted(
                                seed, e, Stream.of(e.getStackTrace()).limit(4).toList()));
            }
        });
    }

    private static final class VolumeStory implements InterleavingLeaderClient.Meddler {
        private final SeededRandom dice;
        private final SimulatedCluster cluster;
        private final boolean careless;
        private final Set<String> sick = new HashSet<>();
        private final List<SimulatedCluster.Backup> backups = new ArrayList<>();
        private int workers;
        private boolean restored;

        VolumeStory(long seed, boolean careless) {
            this.dice = new SeededRandom(new SplittableRandom(seed));
            this.cluster = new SimulatedCluster(
                    seed, RetentionSettings.DEFAULTS, () -> Duration.ofSeconds(dice.between(0, 5)));
            this.careless = careless;
            if (SEEDS == 1) {
                cluster.narrate(commit -> commit.edits(VolumeTable.CLAIMS)
                        .forEach(edit -> System.out.println(
                                commit.index() + (edit.after() == null ? " ends " : " ") + edit.latest())));
            }
        }

        void run() {
            cluster.equipWith(node -> SimulatedVolumes.withPlugins(node, !sick.contains(node.id())));
            NODES.forEach(id -> cluster.join(id, "r1"));
            registerVolumes();
            cluster.volumes().failWhen(() -> dice.oneIn(4));
            for (int step = 0; step < STEPS; step++) {
                step();
            }
            heal();
            new SteadyStateInvariants(cluster).checkQuietMoment();
            for (Allocation allocation : cluster.state().allocations().all()) {
                require(
                        !allocation.live()
                                || allocation.status() == ClientStatus.RUNNING
                                || waitsForOneThatCameBack(allocation),
                        "an allocation waits for ever",
                        List.of(allocation.id(), ClaimObstacles.ofAllocation(cluster.state(), allocation.id())));
            }
            for (String id : JOBS) {
                try {
                    cluster.submit(new StopJobCommand(SampleData.key(id), false, false, 0));
                } catch (Refusal neverRun) {
                    // There is nothing to stop.
                }
            }
            cluster.pass(Duration.ofMinutes(1));
            cluster.volumes().checkNothingIsLeft();
        }

        @Override
        public void betweenCalls() {
            if (dice.oneIn(2)) {
                step();
            }
        }

        /**
         * A restored state cannot show that a node which is out of touch still runs a job, so another is placed to take its volume
         * over. If that node returns and its job may stay, the other is right to wait.
         */
        private boolean waitsForOneThatCameBack(Allocation waiter) {
            return restored
                    && cluster.state().volumes().claimsOf(waiter.id()).stream()
                            .anyMatch(wanted -> cluster.state().volumes().claimsOn(wanted.volume()).stream()
                                    .anyMatch(held -> held.conflictsWith(wanted)
                                            && cluster.agent(held.nodeId())
                                                    .task(held.allocationId())
                                                    .filter(SimulatedAllocation::runs)
                                                    .isPresent()));
        }

        private void restore(SimulatedCluster.Backup backup) {
            restored = true;
            cluster.restore(backup);
        }

        private void heal() {
            cluster.volumes().failWhen(() -> false);
            cluster.volumes().makeDelayedCalls();
            sick.clear();
            for (String id : NODES) {
                cluster.agent(id).connected(true);
                cluster.join(id, "r1");
            }
            cluster.pass(Duration.ofSeconds(20));
            NODES.forEach(id -> cluster.submit(new DrainNodeCommand(id, null, true, Map.of())));
            cluster.pass(Duration.ofMinutes(3));
        }

        private void registerVolumes() {
            for (String plugin : List.of("disks", "plain")) {
                cluster.submit(SimulatedVolumes.volume(
                        plugin, "'PluginID': '%s', 'ExternalID': '%1$s',".formatted(plugin), MODES));
            }
            cluster.submit(SimulatedVolumes.volume("share", "'Type': 'mount', 'Source': 'nas:/',", MODES));
            for (String node : List.of("n1", "n2")) {
                cluster.submit(SimulatedVolumes.volume(
                        "on-" + node, "'Type': 'host', 'Name': 'local', 'NodeID': '%s',".formatted(node), MODES));
            }
        }

        private void step() {
            switch (dice.between(0, 15)) {
                case 0, 1 -> {
                    try {
                        strike();
                    } catch (Refusal refused) {
                        // As it may be for any operator.
                    }
                }
                case 2, 3, 4, 5 -> {
                    if (workers++ < 3) {
                        cluster.work(this);
                    }
                    workers--;
                }
                case 6, 7 -> cluster.watchers().forEach(it -> cluster.watch(it, dice.oneIn(4) ? 2 : Integer.MAX_VALUE));
                case 8, 9, 10 -> cluster.agent(dice.of(NODES)).run();
                case 11 -> cluster.agent(dice.of(NODES)).report();
                case 12 -> cluster.volumes().makeDelayedCalls();
                case 13, 14 -> cluster.advance(Duration.ofMillis(dice.between(100, 2_000)));
                default -> cluster.pass(Duration.ofSeconds(dice.between(0, 12)));
            }
        }

        private void strike() {
            String node = dice.of(NODES);
            int fault = dice.between(0, 19);
            if (SEEDS == 1) {
                System.out.println("fault " + fault + " on " + node);
            }
            switch (fault) {
                case 0, 1, 2, 3, 4, 5 -> cluster.submit(RegisterJobCommand.of(inventJob()));
                case 6 -> cluster.submit(new StopJobCommand(SampleData.key(dice.of(JOBS)), dice.oneIn(2), false, 0));
                case 7, 8 -> cluster.agent(node).connected(false);
                case 9, 10 -> cluster.agent(node).connected(true);
                case 11 -> {
                    if (!sick.remove(node)) {
                        sick.add(node);
                    }
                    cluster.join(node, "r1");
                }
                case 12 ->
                    cluster.submit(new DrainNodeCommand(
                            node,
                            dice.oneIn(2) ? null : new DrainNodeCommand.Spec(Duration.ofSeconds(10), false),
                            true,
                            Map.of()));
                case 13 -> dice.any(cluster.agent(node).tasks()).ifPresent(SimulatedAllocation::crash);
                case 14 -> cluster.changeLeader();
                case 15 -> cluster.collectGarbage();
                case 16 -> backups.add(cluster.backUp());
                case 17 -> dice.any(backups).ifPresent(this::restore);
                default -> switchOffAndDetach(node);
            }
        }

        private void switchOffAndDetach(String node) {
            if (!cluster.agent(node).inTouch() && !cluster.inSession(node)) {
                for (SimulatedAllocation task : careless
                        ? List.<SimulatedAllocation>of()
                        : cluster.agent(node).tasks()) {
                    task.crash();
                    task.stop(ClientStatus.FAILED, cluster.now());
                }
                for (StoredVolume volume : cluster.state().volumes().rows().all()) {
                    cluster.submit(tx -> ClaimTransitions.detach(tx, volume, node, false));
                }
            }
        }

        private Job inventJob() {
            Map<String, Volume> requests = new TreeMap<>();
            for (int left = dice.oneIn(4) ? 2 : 1; left > 0; left--) {
                String source = dice.of(List.of("disks", "disks", "plain", "share", "local"));
                boolean host = source.equals("local");
                AccessMode mode = dice.oneIn(3) ? SINGLE_NODE_WRITER : dice.of(List.of(MODES));
                requests.put(
                        source,
                        new Volume(
                                source,
                                host ? "host" : "csi",
                                source,
                                dice.oneIn(3),
                                false,
                                mode.spelling(),
                                "",
                                Map.of(),
                                host && dice.oneIn(2)));
            }
            Duration lostAfter = dice.oneIn(4) ? Duration.ofSeconds(30) : null;
            return TestJobSpec.service(dice.of(JOBS), dice.between(1, 2))
                    .labelled("v" + dice.between(1, 9))
                    .rescheduling(100)
                    .group(group -> group.withVolumes(requests).withMaxClientDisconnect(lostAfter))
                    .job();
        }
    }
}
