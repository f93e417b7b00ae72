package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.place.feasibility.ConstraintMatcher;
import dev.steppe.scheduler.scheduling.place.feasibility.DeviceAllocator;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.feasibility.PlacementObstacle;
import dev.steppe.scheduler.scheduling.place.feasibility.PlacementObstacle.ObstacleKind;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists every rule that keeps an allocation off a node, for explanations. The placer itself stops at the first veto.
 */
public final class NodeRejectionReasonLister {
    private static final String READY = "ready and not draining";
    private static final String ELIGIBLE = "eligible";
    private static final String NOT_ALREADY_RUNNING = "not running one already";

    private static final String DISTINCT_HOSTS = "distinct_hosts";
    private static final String DISTINCT_PROPERTY = "distinct_property";
    private static final String PORTS = "ports";
    private static final Amount UNLIMITED =
            new Amount(Integer.MAX_VALUE * 1024L, Integer.MAX_VALUE * 1024L, Integer.MAX_VALUE);

    private final PlacementContext context;
    private final GroupRequirements requirements;
    private final int index;
    private final String pool;
    private final String datacenters;

    /**
     * A node's scores, in the order in which the placer ranks by them: each one only breaks ties of the earlier ones.
     */
    public record NodeScores(Node node, double preference, int siblings, double packing) {
        public static final Comparator<NodeScores> BEST_FIRST = Comparator.comparingDouble(NodeScores::preference)
                .reversed()
                .thenComparingInt(NodeScores::siblings)
                .thenComparing(Comparator.comparingDouble(NodeScores::packing).reversed());
    }

    /** Inspects nodes for the group's allocation {@code index}, as if the allocation {@code leaving} had stopped. */
    public NodeRejectionReasonLister(
            StateTableReadAccess state, Job job, TaskGroup group, int index, @Nullable Allocation leaving) {
        // The random generator only picks dynamic port numbers, which are not reported.
        this.context = PlacementContext.over(state, job, new SplittableRandom(0));
        if (leaving != null) {
            context.proposedUsage().release(leaving);
        }
        this.requirements = GroupRequirements.of(context, group);
        this.index = index;
        this.pool = "node pool " + job.nodePool();
        this.datacenters = "datacenters " + job.datacenters();
    }

    /** A test of nodes by a constraint that a job could have. */
    public static Predicate<Node> matching(Constraint rule, String region) {
        return new ConstraintMatcher(rule, region)::holds;
    }

    /** Every rule that an obstacle may name, in the order in which they come. */
    public List<String> rules() {
        return Stream.of(
                        List.of(pool, datacenters, READY, ELIGIBLE),
                        requirements
                                .filters()
                                .vetoes()
                                .map(NodeRejectionReason.Filtered::rule)
                                .toList(),
                        context.state().nodes().all().stream()
                                .flatMap(node -> Stream.ofNullable(requirements.volumeVeto(node, index)))
                                .map(NodeRejectionReason.Filtered::rule)
                                .toList(),
                        List.of(
                                NOT_ALREADY_RUNNING,
                                DISTINCT_HOSTS,
                                DISTINCT_PROPERTY,
                                "cores",
                                "cpu",
                                "memory",
                                "disk",
                                PORTS),
                        Optional.ofNullable(requirements.resources().devices()).stream()
                                .flatMap(DeviceAllocator::requests)
                                .map(PlacementObstacle::ruleOf)
                                .toList())
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    public List<PlacementObstacle> obstaclesOn(Node node) {
        List<PlacementObstacle> found = new ArrayList<>();
        Map<PlacementObstacle, Boolean> broken = new LinkedHashMap<>();
        broken.put(
                PlacementObstacle.of(ObstacleKind.POOL, pool),
                !context.nodeScope().inPool(node));
        broken.put(
                PlacementObstacle.of(ObstacleKind.DATACENTER, datacenters),
                !context.nodeScope().inDatacenters(node));
        broken.put(
                PlacementObstacle.of(ObstacleKind.STATUS, READY),
                node.status() != NodeStatus.READY
                        || node.drainStrategy() != null
                        || !node.unavailableReason().isEmpty());
        broken.put(
                PlacementObstacle.of(ObstacleKind.ELIGIBILITY, ELIGIBLE),
                node.effectiveEligibility() != Node.Eligibility.ELIGIBLE && node.drainStrategy() == null);
        requirements
                .filters()
                .vetoesOf(node)
                .forEach(veto -> broken.put(PlacementObstacle.of(ObstacleKind.FILTER, veto.rule()), true));
        Optional.ofNullable(requirements.volumeVeto(node, index))
                .ifPresent(veto -> broken.put(PlacementObstacle.of(ObstacleKind.FILTER, veto.rule()), true));
        broken.put(
                PlacementObstacle.of(ObstacleKind.SERVED, NOT_ALREADY_RUNNING),
                context.job().type().runsOnEveryNode()
                        && requirements.siblings().on(node) > 0);
        broken.put(
                PlacementObstacle.of(ObstacleKind.DISTINCTNESS, DISTINCT_HOSTS),
                requirements.distinctChecker().distinctHostsVeto(node, 0) != null);
        broken.put(
                PlacementObstacle.of(ObstacleKind.DISTINCTNESS, DISTINCT_PROPERTY),
                requirements.distinctChecker().distinctPropertyVeto(node, 0) != null);
        broken.forEach((obstacle, applies) -> {
            if (applies) {
                found.add(obstacle);
            }
        });
        found.addAll(shortages(node));
        return found;
    }

    /** The scores of the nodes that could take the allocation, best first. {@code ownNode} is always included. */
    public List<NodeScores> rankedScores(Node ownNode) {
        List<Node> candidates = context.state().nodes().all().stream()
                .filter(node -> node.id().equals(ownNode.id())
                        || (requirements.mayUse(node)
                                && requirements.offer(node, index) instanceof NodeResourceOffer.Granted))
                .toList();
        requirements.affinities().prepare(candidates);
        return candidates.stream()
                .map(node -> new NodeScores(
                        node,
                        requirements.affinities().score(node),
                        requirements.siblings().on(node),
                        requirements.packing(node)))
                .sorted(NodeScores.BEST_FIRST.thenComparing(
                        it -> !it.node().id().equals(ownNode.id())))
                .toList();
    }

    private List<PlacementObstacle> shortages(Node node) {
        NodeResourceUsage usage = context.proposedUsage().usageOf(node.id());
        Amount wanted = requirements.resources().totalOn(node);
        Amount lacking = wanted.minus(node.capacity().minus(usage.used()));
        // With unlimited CPU, memory and disk, a veto can only be about cores, ports or devices.
        NodeResourceUsage unlimitedUsage =
                new NodeResourceUsage(Amount.ZERO.minus(UNLIMITED), 0, usage.ports(), usage.cores(), 0);
        NodeRejectionReason.Exhausted coreOrPortVeto =
                requirements.resources().offer(node, unlimitedUsage, context.random())
                                instanceof NodeRejectionReason.Exhausted it
                        ? it
                        : null;
        long lackingCores = coreOrPortVeto != null && coreOrPortVeto.resource() == NodeRejectionReason.Resource.CORES
                ? coreOrPortVeto.lacking()
                : 0;
        int cores = requirements.group().tasks().stream()
                .mapToInt(task -> task.resources().cores())
                .sum();
        List<PlacementObstacle> found = new ArrayList<>(List.of(
                new PlacementObstacle(ObstacleKind.RESOURCE, "cores", lackingCores, cores),
                new PlacementObstacle(ObstacleKind.RESOURCE, "cpu", lacking.cpu(), wanted.cpu()),
                new PlacementObstacle(ObstacleKind.RESOURCE, "memory", lacking.memoryMb(), wanted.memoryMb()),
                new PlacementObstacle(ObstacleKind.RESOURCE, "disk", lacking.diskMb(), wanted.diskMb())));
        found.removeIf(it -> it.lacking() <= 0);
        if (coreOrPortVeto != null && coreOrPortVeto.resource() == NodeRejectionReason.Resource.PORTS) {
            found.add(PlacementObstacle.of(ObstacleKind.PORT, PORTS));
        }
        DeviceAllocator devices = requirements.resources().devices();
        if (devices != null && devices.suits(node)) {
            for (DeviceAllocator.DeviceShortage it : devices.shortages(node, usage.used())) {
                found.add(new PlacementObstacle(
                        ObstacleKind.RESOURCE,
                        PlacementObstacle.ruleOf(it.request()),
                        it.lacking(),
                        it.request().count()));
            }
        }
        return found;
    }
}
