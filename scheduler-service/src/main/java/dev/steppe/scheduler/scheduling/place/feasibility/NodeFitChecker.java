package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether a grant fits on a node: the one check that the placer and the plan applier share. */
public final class NodeFitChecker {
    private NodeFitChecker() {}

    /** @param usage what the node holds without this grant */
    public static Optional<NodeRejectionReason> check(Node node, NodeResourceUsage usage, Grant grant) {
        return Optional.ofNullable(shortfall(node, usage, grant.total()))
                .or(() -> namedShortfall(node, usage, grant.total()))
                .or(() -> takenCore(node, usage, grant))
                .or(() -> takenPort(node, usage, grant));
    }

    static @Nullable NodeRejectionReason shortfall(Node node, NodeResourceUsage usage, Amount wanted) {
        return shortfall(node.baseCapacity(), usage.used().plus(wanted));
    }

    /** Compares CPU, memory and disk. */
    public static @Nullable NodeRejectionReason shortfall(Amount capacity, Amount used) {
        if (used.cpu() > capacity.cpu()) {
            return new NodeRejectionReason.Exhausted(NodeRejectionReason.Resource.CPU, used.cpu() - capacity.cpu());
        }
        if (used.memoryMb() > capacity.memoryMb()) {
            return new NodeRejectionReason.Exhausted(
                    NodeRejectionReason.Resource.MEMORY, used.memoryMb() - capacity.memoryMb());
        }
        return used.diskMb() > capacity.diskMb()
                ? new NodeRejectionReason.Exhausted(
                        NodeRejectionReason.Resource.DISK, used.diskMb() - capacity.diskMb())
                : null;
    }

    /** Looks only at what is wanted, so that a device that has failed under its task keeps no other work away. */
    private static Optional<NodeRejectionReason> namedShortfall(Node node, NodeResourceUsage usage, Amount wanted) {
        if (wanted.named().isEmpty()) {
            return Optional.empty();
        }
        Amount free = node.capacity().minus(usage.used());
        return wanted.named().keySet().stream()
                .filter(name -> !isEnough(free.of(name), wanted.of(name)))
                .findFirst()
                .map(name -> NodeRejectionReason.Exhausted.ofDevices(name, wanted.of(name) - free.of(name)));
    }

    private static boolean isEnough(long free, long wanted) {
        return wanted <= free;
    }

    static boolean coreIsFree(Node node, NodeResourceUsage usage, int core) {
        return !usage.holdsCore(core)
                && node.nodeResources().cpu().reservableCores().contains(core)
                && !node.reservedResources().cpu().cores().contains(core);
    }

    private static Optional<NodeRejectionReason> takenCore(Node node, NodeResourceUsage usage, Grant grant) {
        for (Grant.TaskShare task : grant.tasks().values()) {
            for (int core : task.cores()) {
                if (!coreIsFree(node, usage, core)) {
                    return Optional.of(new NodeRejectionReason.Exhausted(NodeRejectionReason.Resource.CORES, 1));
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<NodeRejectionReason> takenPort(Node node, NodeResourceUsage usage, Grant grant) {
        for (Grant.Port port : grant.ports()) {
            if (!new PortAllocator(node, usage).isFree(port.hostIp(), port.value())) {
                return Optional.of(PortAllocator.collision(port.label(), port.value()));
            }
        }
        return Optional.empty();
    }
}
