package dev.steppe.scheduler.simulation;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Network;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Gives one simulation quotas that come, change and go, and a second namespace whose jobs may share one. It draws from a
 * stream of its own, so a seed without quotas tells the story that it would if there were no such thing.
 */
public final class SimulatedQuotas {
    private static final boolean ALWAYS = Boolean.getBoolean("simulation.quotas");
    private static final String TEAM = "team";
    private static final List<String> NAMESPACES = List.of(JobKey.DEFAULT_NAMESPACE, TEAM);
    private static final List<String> QUOTAS = List.of("shared", "shared", "shared", "other");
    private static final List<String> REGIONS = List.of("global", "west", "east", "north");
    private static final long PLENTY = 10_000_000;

    private final SeededRandom dice;
    private boolean enabled;

    SimulatedQuotas(long seed) {
        this.dice = new SeededRandom(new SplittableRandom(seed * 7_919 + 7));
        this.enabled = dice.oneIn(3) || ALWAYS;
    }

    void disable() {
        enabled = false;
    }

    /** A quota with the same limits in every region. */
    public static Quota quota(
            String name, long cpu, long memoryMb, long megabits, List<QuotaLimit.DeviceLimit> devices) {
        QuotaLimit.RegionLimit limit = new QuotaLimit.RegionLimit(
                cpu, 0, memoryMb, 0, 0, List.of(new QuotaLimit.NetworkLimit(megabits)), devices);
        return new Quota(
                name,
                "",
                REGIONS.stream().map(it -> new QuotaLimit(it, limit, 0, "")).toList(),
                "",
                0,
                0);
    }

    public static Namespace namespace(String name, String quota) {
        return new Namespace(name, "", quota, Map.of(), null, null, 0, 0);
    }

    /** Now and then, does what an operator or the other team would. */
    void meddle(SimulatedCluster cluster) {
        if (!enabled || !dice.oneIn(cluster.state().quotas().isEmpty() ? 5 : 25)) {
            return;
        }
        String name = dice.of(QUOTAS);
        switch (cluster.state().quotas().isEmpty() ? -1 : dice.between(0, 9)) {
            case -1 ->
                cluster.submit(tx -> {
                    NAMESPACES.forEach(it -> tx.put(namespace(it, name)));
                    return tx.put(tight(name));
                });
            case 0, 1, 2, 3 -> cluster.submit(tx -> tx.put(tight(name)));
            case 4, 5 ->
                cluster.submit(tx -> tx.put(namespace(
                        dice.of(NAMESPACES), tx.quotas().rows().get(name) == null || dice.oneIn(4) ? "" : name)));
            case 6 ->
                cluster.submit(tx -> {
                    tx.quotas()
                            .rows()
                            .find(name)
                            .filter(_ -> tx.quotas().namespacesOf(name).isEmpty())
                            .ifPresent(tx::delete);
                    return true;
                });
            default -> RandomFaultInjector.attempt(() -> cluster.submit(RegisterJobCommand.of(teamJob(cluster))));
        }
    }

    /** Makes room for everything, in one of the ways that must wake what waits. */
    void lift(SimulatedCluster cluster) {
        for (Quota quota : cluster.state().quotas().rows().all()) {
            int way = dice.between(0, 2);
            cluster.submit(tx -> {
                switch (way) {
                    case 0 -> tx.put(quota(quota.name(), PLENTY, PLENTY, PLENTY, List.of()));
                    case 1 -> tx.put(quota.withLimits(List.of()));
                    default -> tx.quotas().namespacesOf(quota.name()).forEach(it -> tx.put(namespace(it, "")));
                }
                return true;
            });
        }
    }

    private Quota tight(String name) {
        return quota(
                name,
                dice.oneIn(2) ? 0 : 100L * dice.between(1, 10),
                dice.of(List.of(-1, 0, 1_024, 2_048, 3_072, 4_096, 6_000, 9_000, 12_000)),
                dice.oneIn(4) ? 10L * dice.between(1, 4) : 0,
                Stream.of("gpu", "nvidia/gpu", "nvidia/gpu/large", "nvidia/gpu/small")
                        .filter(_ -> dice.oneIn(4))
                        .map(it -> new QuotaLimit.DeviceLimit(it, dice.between(0, 4)))
                        .toList());
    }

    /** It has no static port, for which the spare nodes would be too few. */
    private Job teamJob(SimulatedCluster cluster) {
        Network network = new Network("", "", "", "", "", 10 * dice.between(0, 2), null, List.of(), List.of());
        return new RandomJobGenerator(dice, () -> cluster.state().featureVersion())
                .invent(dice.of(List.of("shop", "etl", "logs")))
                .withNamespace(TEAM)
                .mapGroups(group -> group.withNetworks(List.of(network)));
    }
}
