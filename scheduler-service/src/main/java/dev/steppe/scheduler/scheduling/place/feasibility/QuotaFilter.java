package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one group's placements within its quota. Most of a charge is the same on every node, but the speed of reserved
 * cores and the models of devices are not.
 */
public final class QuotaFilter {
    private final QuotaLedger ledger;
    private final TaskGroup group;
    private final AllocationResourceRequest resources;
    private final QuotaCharge least;

    public QuotaFilter(QuotaLedger ledger, TaskGroup group, AllocationResourceRequest resources) {
        this.ledger = ledger;
        this.group = group;
        this.resources = resources;
        this.least = resources.leastCharge();
    }

    /** The veto, if any, that holds whichever node is chosen. */
    public NodeRejectionReason.@Nullable OverQuota vetoEverywhere() {
        return veto(least);
    }

    public boolean allows(Grant grant) {
        return veto(QuotaCharge.of(group, grant)) == null;
    }

    /** The node's offer. If that has a model of device that the quota is out of, the node's other models are tried. */
    public NodeResourceOffer offer(Node node, NodeResourceUsage usage, RandomGenerator random) {
        NodeResourceOffer offer = resources.offer(node, usage, random);
        if (!(offer instanceof NodeResourceOffer.Granted(Grant grant))) {
            return offer;
        }
        NodeRejectionReason.OverQuota veto = veto(QuotaCharge.of(group, grant));
        if (veto == null) {
            return offer;
        }
        // Withholding one device at a time also finds a mix of models, of which the quota allows some.
        return withheld(node, grant, veto)
                .map(shares -> offer(node, usage.plus(new Grant(shares, Map.of(), List.of())), random))
                .filter(other -> other instanceof NodeResourceOffer.Granted)
                .orElse(veto);
    }

    private NodeRejectionReason.@Nullable OverQuota veto(QuotaCharge charge) {
        List<QuotaLedger.Shortfall> shortfalls = ledger.shortfalls(charge);
        return shortfalls.isEmpty() ? null : new NodeRejectionReason.OverQuota(shortfalls);
    }

    /** All shares of one granted device that an exhausted limit names. */
    private static Optional<Amount> withheld(Node node, Grant grant, NodeRejectionReason.OverQuota veto) {
        return node.nodeResources().devices().stream()
                .filter(model -> veto.shortfalls().stream()
                        .anyMatch(it -> QuotaCharge.of(model).of(it.resource()) > 0))
                .flatMap(model -> model.instances().stream()
                        .filter(it -> grant.total().of(model.resourceName(it)) > 0)
                        .map(it -> Amount.ofNamed(Map.of(model.resourceName(it), (long) it.shares()))))
                .findFirst();
    }
}
