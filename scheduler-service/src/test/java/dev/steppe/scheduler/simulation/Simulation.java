package dev.steppe.scheduler.simulation;

import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.store.state.ClusterState;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One seed's story: a time of trouble in which every part runs out of step, then a time of peace in which all must heal. */
final class Simulation {
    private static final int STEPS = 400;

    private final long seed;
    private final SeededRandom dice;
    private final SimulatedRegions regions;
    private final SimulatedQuotas quotas;
    private final List<FaultPhase> troubles;

    /** @param tampering what is done to each plan on its way to the applier, to see the checks fail */
    Simulation(long seed, UnaryOperator<Plan> tampering) {
        this.seed = seed;
        this.quotas = new SimulatedQuotas(seed);
        this.dice = new SeededRandom(new SplittableRandom(seed));
        this.regions = new SimulatedRegions(
                dice.oneIn(4) ? dice.between(2, 3) : 1,
                dice,
                new SimulatedDevices(seed),
                new SimulatedMoves(seed),
                new SimulatedPipelines(seed));
        // A few jobs meet more of what can befall one job, and many get more in each other's way.
        List<String> jobs = Stream.generate(() -> dice.of(RandomJobGenerator.IDS))
                .limit(regions.names().size() > 1 ? 1 : dice.between(1, 7))
                .collect(Collectors.toCollection(ArrayList::new));
        if (regions.names().size() > 1) {
            jobs.addAll(Collections.nCopies(3, dice.of(List.of("api", "shop"))));
        }
        this.troubles = regions.names().stream()
                .map(name -> new FaultPhase(
                        regions, name, dice, new RandomFaultInjector(regions, name, dice, jobs), quotas, tampering))
                .toList();
    }

    /** Prints each commit. */
    void narrate(PrintStream out) {
        regions.names().forEach(name -> regions.get(name).narrate(new CommitTracePrinter(name, out)));
    }

    /** Runs, and tells what went wrong and how to see it again. */
    Optional<String> failure() {
        try {
            run();
            return Optional.empty();
        } catch (AssertionError | RuntimeException e) {
            List<StackTraceElement> where =
                    Stream.of(e.getStackTrace()).limit(4).toList();
            return Optional.of("seed %d: %s%nat %s%nfollow it with -Dsimulation.first=%d -Dsimulation.seeds=1"
                    .formatted(seed, e instanceof AssertionError ? e.getMessage() : e, where, seed));
        }
    }

    Simulation withDevices() {
        regions.devices().enable();
        return this;
    }

    /** Returns the state in which each region ends. */
    List<ClusterState> run() {
        joinNodes();
        for (int step = 1; step <= STEPS; step++) {
            dice.of(troubles).step();
            if (step % 100 == 0) {
                regions.all().forEach(SimulatedCluster::audit);
            }
        }
        regions.all().forEach(quotas::lift);
        new HealingPhase(regions).heal();
        for (SimulatedCluster cluster : regions.all()) {
            cluster.audit();
            new SteadyStateInvariants(cluster).check();
        }
        regions.all().forEach(cluster -> regions.moves().rebalanceAtRest(regions, cluster));
        return regions.all().stream().map(SimulatedCluster::state).toList();
    }

    /** Runs the time of trouble at feature version 1, and returns the writes that were refused for that. */
    List<String> runAtFirstVersion() {
        quotas.disable();
        regions.moves().disable();
        regions.pipelines().disable();
        regions.devices().disable();
        List<List<String>> refused = regions.all().stream()
                .map(SimulatedCluster::startAtFirstVersion)
                .toList();
        joinNodes();
        // A region that loses its state starts again at the current version.
        for (int step = 1;
                step <= STEPS
                        && regions.all().stream().allMatch(it -> it.state().featureVersion() == 1);
                step++) {
            dice.of(troubles).step();
        }
        return refused.stream().flatMap(List::stream).toList();
    }

    private void joinNodes() {
        for (SimulatedCluster cluster : regions.all()) {
            for (int number = dice.between(2, 4); number > 0; number--) {
                cluster.join("n" + number, dice.rack());
            }
        }
    }
}
