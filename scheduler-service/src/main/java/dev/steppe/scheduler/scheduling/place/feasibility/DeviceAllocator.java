package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.device.DeviceGroup.DeviceInstance;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.DeviceRule;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.TaskPhase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks a node's devices for the {@code device} blocks of a group's tasks. Each block gets distinct devices of one
 * model, and one share of each.
 */
public final class DeviceAllocator {
    private final List<Block> blocks = new ArrayList<>();

    private record Preference(DeviceRule rule, int weight) {}

    private record Block(Task task, DeviceRequest request, List<DeviceRule> constraints, List<Preference> affinities) {
        Stream<DeviceInstance> matches(DeviceGroup group) {
            return request.names(group)
                    ? group.instances().stream()
                            .filter(it -> constraints.stream().allMatch(rule -> rule.holds(group, it.id())))
                    : Stream.empty();
        }

        int affinity(DeviceGroup group, DeviceInstance instance) {
            return affinities.stream()
                    .filter(it -> it.rule().holds(group, instance.id()))
                    .mapToInt(Preference::weight)
                    .sum();
        }
    }

    /** @param load the shares that would be taken, this one included */
    private record Candidate(String id, String resource, int affinity, boolean reused, long load) {
        static final Comparator<Candidate> BEST_FIRST = Comparator.comparingInt((Candidate it) -> -it.affinity())
                .thenComparing(it -> !it.reused())
                .thenComparingLong(Candidate::load);
    }

    private record Pick(DeviceGroup group, List<Candidate> devices) {
        static final Comparator<Pick> WORST_FIRST = Comparator.comparingInt(
                        (Pick it) -> it.devices().size())
                .thenComparingInt(Pick::affinity)
                .thenComparingLong(
                        it -> it.devices().stream().filter(Candidate::reused).count())
                .thenComparingLong(
                        it -> -it.devices().stream().mapToLong(Candidate::load).sum());

        int affinity() {
            return devices.stream().mapToInt(Candidate::affinity).sum();
        }
    }

    /** A block that got too few devices. */
    public record DeviceShortage(DeviceRequest request, int lacking) {}

    /**
     * @param peak the most shares of each device that the tasks hold at one time
     * @param affinity the sum of the blocks' affinities, each as the mean over its devices
     */
    record DeviceSelection(
            Map<String, List<DeviceGrant>> byTask, Amount peak, double affinity, List<DeviceShortage> shortages) {}

    /** @param readsIds whether it can tell nodes of one computed class apart */
    record DeviceFilter(DeviceRequest request, Predicate<Node> admits, boolean readsIds) {}

    private DeviceAllocator(TaskGroup group) {
        for (Task task : group.tasks()) {
            for (DeviceRequest request : task.resources().deviceRequests()) {
                blocks.add(new Block(
                        task,
                        request,
                        request.constraints().stream().map(DeviceRule::new).toList(),
                        request.affinities().stream()
                                .map(it -> new Preference(new DeviceRule(it.rule()), it.weight()))
                                .toList()));
            }
        }
    }

    /** Null if the group asks for no device. */
    static @Nullable DeviceAllocator of(TaskGroup group) {
        return AgentFeature.DEVICES.usedBy(group) ? new DeviceAllocator(group) : null;
    }

    /** For each block, whether a node has enough such devices at all, be they taken or unhealthy just now. */
    Stream<DeviceFilter> filters() {
        return blocks.stream()
                .map(block -> new DeviceFilter(
                        block.request(),
                        node -> node.nodeResources().devices().stream()
                                .anyMatch(group -> block.matches(group).count()
                                        >= block.request().count()),
                        block.constraints().stream().anyMatch(DeviceRule::readsIds)));
    }

    /** Whether the node passes all the {@link #filters}. */
    public boolean suits(Node node) {
        return filters().allMatch(filter -> filter.admits().test(node));
    }

    public Stream<DeviceRequest> requests() {
        return blocks.stream().map(Block::request);
    }

    public List<DeviceShortage> shortages(Node node, Amount used) {
        return select(node, used).shortages();
    }

    /** The weight of all the blocks' affinities together. */
    public int affinityWeight() {
        return blocks.stream()
                .flatMap(block -> block.affinities().stream())
                .mapToInt(it -> Math.abs(it.weight()))
                .sum();
    }

    /** From -1 to 1, how well the devices that the node has free, or else could have after a preemption, are liked. */
    public double affinity(Node node, Amount used) {
        DeviceSelection free = select(node, used);
        return (free.shortages().isEmpty() ? free : select(node, Amount.ZERO)).affinity()
                / Math.max(1, affinityWeight());
    }

    /** The block with the least choice goes first, so that "any GPU" does not take the one that another block needs. */
    DeviceSelection select(Node node, Amount used) {
        List<DeviceGroup> groups = node.nodeResources().devices();
        Claims claims = new Claims(used);
        Map<String, List<DeviceGrant>> byTask = new HashMap<>();
        List<DeviceShortage> shortages = new ArrayList<>();
        double affinity = 0;
        for (Block block : blocks.size() == 1 ? blocks : leastChoiceFirst(groups, claims)) {
            int count = block.request().count();
            Pick best = groups.stream()
                    .map(group -> new Pick(
                            group,
                            claims.candidates(block, group)
                                    .sorted(Candidate.BEST_FIRST)
                                    .limit(count)
                                    .toList()))
                    .max(Pick.WORST_FIRST)
                    .orElse(null);
            if (best == null || best.devices().size() < count) {
                shortages.add(new DeviceShortage(
                        block.request(),
                        count - (best == null ? 0 : best.devices().size())));
                continue;
            }
            best.devices().forEach(device -> claims.add(device.resource(), block.task()));
            affinity += best.affinity() / (double) count;
            DeviceGroup group = best.group();
            byTask.computeIfAbsent(block.task().name(), _ -> new ArrayList<>())
                    .add(new DeviceGrant(
                            group.vendor(),
                            group.type(),
                            group.name(),
                            best.devices().stream().map(Candidate::id).toList()));
        }
        return new DeviceSelection(byTask, claims.peak(), affinity, shortages);
    }

    private List<Block> leastChoiceFirst(List<DeviceGroup> groups, Claims claims) {
        return blocks.stream()
                .map(block -> Map.entry(
                        block,
                        groups.stream()
                                        .flatMap(group -> claims.candidates(block, group))
                                        .count()
                                - block.request().count()))
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Which of the allocation's tasks hold each device. Tasks that never run at the same time need one share in all. */
    private static final class Claims {
        private final Amount usedByOthers;
        private final Map<String, List<Task>> holders = new HashMap<>();

        Claims(Amount usedByOthers) {
            this.usedByOthers = usedByOthers;
        }

        Stream<Candidate> candidates(Block block, DeviceGroup group) {
            return block.matches(group).filter(DeviceInstance::healthy).mapMulti((instance, found) -> {
                String resource = group.resourceName(instance);
                List<Task> own = holders.getOrDefault(resource, List.of());
                long needed = peakOf(
                        Stream.concat(own.stream(), Stream.of(block.task())).toList());
                long load = usedByOthers.of(resource) + needed;
                if (load <= instance.shares()
                        && own.stream()
                                .noneMatch(it -> it.name().equals(block.task().name()))) {
                    found.accept(new Candidate(
                            instance.id(), resource, block.affinity(group, instance), needed == peakOf(own), load));
                }
            });
        }

        void add(String resource, Task task) {
            holders.computeIfAbsent(resource, _ -> new ArrayList<>()).add(task);
        }

        Amount peak() {
            Map<String, Long> shares = new HashMap<>();
            holders.forEach((resource, tasks) -> shares.put(resource, peakOf(tasks)));
            return Amount.ofNamed(shares);
        }

        private static long peakOf(List<Task> tasks) {
            long peak = 0;
            for (TaskPhase phase : TaskPhase.values()) {
                peak = Math.max(
                        peak,
                        tasks.stream()
                                .filter(task -> TaskPhase.of(task).contains(phase))
                                .count());
            }
            return peak;
        }
    }
}
