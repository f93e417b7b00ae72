package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What must hold of quotas. Use is counted afresh from the allocations, with no code of the scheduler's. */
record QuotaInvariants(SimulatedCluster cluster) implements CommitListener {

    @Override
    public void committed(StateCommit commit) {
        ClusterState state = commit.after();
        require(
                state.rows(QuotaUsage.TABLE)
                        .sorted()
                        .keySet()
                        .equals(state.quotas().rows().sorted().keySet()),
                "a quota's usage differs from its recount",
                state.rows(QuotaUsage.TABLE).all());
        for (Quota quota : state.quotas().rows().all()) {
            Map<String, Long> used = recount(state, quota);
            Map<String, Long> kept =
                    new TreeMap<>(state.quotas().usageOf(quota.name()).used().amounts());
            kept.keySet().removeAll(List.of("disk", "memory_max"));
            require(kept.equals(used), "a quota's usage differs from its recount", List.of(kept, used));
            // Only work that is found running after a restore may raise the use beyond a limit.
            boolean places = commit.edits(AllocationTable.TABLE).stream()
                    .anyMatch(it -> it.before() == null && !cluster.ran(it.latest()));
            if (places) {
                Map<String, Long> before = recount(commit.before(), quota);
                limitsOf(quota)
                        .forEach((resource, most) -> require(
                                used.getOrDefault(resource, 0L) <= Math.max(most, before.getOrDefault(resource, 0L)),
                                "a plan passed a quota",
                                List.of(resource, most, before, used)));
            }
        }
    }

    /** A quota that could take one more of a group, in whichever release and with whichever cards, is not why it waits. */
    void checkQuietMoment() {
        ClusterState state = cluster.state();
        for (Evaluation blocked : state.evaluations().blocked()) {
            Quota quota = quotaOf(state, blocked.namespace());
            if (quota == null
                    || state.jobs()
                            .find(blocked.jobKey())
                            .filter(it -> !it.allAtOnce())
                            .isEmpty()) {
                continue;
            }
            SchedulingResult again = Scheduler.schedule(state, blocked, cluster.now(), 1);
            again.failures().forEach((group, failure) -> {
                if (!failure.quotaExhausted().isEmpty()
                        && again.plan().placements().isEmpty()) {
                    boolean full = state.releases()
                            .ofJob(blocked.jobKey())
                            .flatMap(release -> release.spec().group(group).stream())
                            .anyMatch(it -> lacksRoomFor(it, quota, recount(state, quota)));
                    require(full, "work waits for a quota that has room", List.of(blocked.jobKey(), failure));
                }
            });
        }
    }

    private static boolean lacksRoomFor(TaskGroup group, Quota quota, Map<String, Long> used) {
        Resources asked = group.tasks().getFirst().resources();
        return limitsOf(quota).entrySet().stream().anyMatch(limit -> {
            long more = switch (limit.getKey()) {
                case "cpu" -> asked.cpu();
                case "memory" -> asked.memoryMb();
                case "network" -> megabitsOf(group);
                default ->
                    asked.deviceRequests().stream()
                            .mapToLong(DeviceRequest::count)
                            .sum();
            };
            return more > 0 && used.getOrDefault(limit.getKey(), 0L) + more > limit.getValue();
        });
    }

    private static Map<String, Long> limitsOf(Quota quota) {
        Map<String, Long> limits = new TreeMap<>();
        quota.limits().stream().limit(1).map(QuotaLimit::regionLimit).forEach(it -> {
            limits.putAll(Map.of(
                    "cpu",
                    it.cpu(),
                    "memory",
                    it.memoryMb(),
                    "network",
                    it.networks().getFirst().megabits()));
            limits.values().removeIf(most -> most == 0);
            it.devices().forEach(device -> limits.put("device " + device.name(), device.count()));
        });
        return limits;
    }

    private static Map<String, Long> recount(ClusterState state, Quota quota) {
        Map<String, Long> used = new TreeMap<>();
        for (Allocation it : state.allocations().all()) {
            if (it.live() && nameOfQuota(state, it.job().namespace()).equals(quota.name())) {
                used.merge("cpu", it.grant().total().cpu(), Long::sum);
                used.merge("memory", it.grant().total().memoryMb(), Long::sum);
                used.merge("network", megabitsOf(state.releases().groupOf(it)), Long::sum);
                it.grant().tasks().values().stream()
                        .flatMap(task -> task.devices().stream())
                        .forEach(cards -> Stream.of("gpu", "nvidia/gpu", "nvidia/gpu/" + cards.name())
                                .forEach(name -> used.merge(
                                        "device " + name,
                                        (long) cards.deviceIds().size(),
                                        Long::sum)));
            }
        }
        used.values().removeIf(amount -> amount == 0);
        return used;
    }

    private static long megabitsOf(TaskGroup group) {
        return group.networks().stream().mapToLong(Network::megabits).sum();
    }

    private static Quota quotaOf(ClusterState state, String namespace) {
        return state.quotas().rows().get(nameOfQuota(state, namespace));
    }

    private static String nameOfQuota(ClusterState state, String namespace) {
        return state.namespaces().find(namespace).map(Namespace::quota).orElse("");
    }
}
