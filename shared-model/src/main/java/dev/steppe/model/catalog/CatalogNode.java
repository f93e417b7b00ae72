package dev.steppe.model.catalog;

import dev.steppe.model.Withers;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A machine in the catalogue: an agent's node, or an {@code external} one that has no agent. Its checks count for every
 * instance on it.
 *
 * @param down whether its agent has stopped sending heartbeats
 */
@Withers
@SinceFeatureVersion(2)
public record CatalogNode(
        String id,
        String name,
        String datacenter,
        String address,
        Map<String, String> taggedAddresses,
        Map<String, String> meta,
        boolean external,
        boolean down,
        List<CheckStatus> checks,
        long createIndex,
        long modifyIndex)
        implements CatalogNodeBuilder.With {

    /** Orders nodes that share a name: the last is the one that the name stands for. */
    public static final Comparator<CatalogNode> PREFERENCE =
            Comparator.comparing((CatalogNode node) -> !node.down()).thenComparingLong(CatalogNode::createIndex);

    /** An agent's node, without checks or indexes. */
    public static CatalogNode of(Node node) {
        String address = node.attributes().getOrDefault("unique.network.ip-address", "");
        boolean down = node.status() != NodeStatus.READY;
        return new CatalogNode(
                node.id(),
                node.name(),
                node.datacenter(),
                address,
                Map.of(),
                node.meta(),
                false,
                down,
                List.of(),
                0,
                0);
    }

    /** An agent's node has one address, which is given under Consul's usual tags. */
    public Map<String, String> shownAddresses() {
        return external ? taggedAddresses : new TreeMap<>(Map.of("lan", address, "wan", address));
    }

    public ServiceHealth health() {
        return down ? ServiceHealth.CRITICAL : CheckStatus.worstOf(checks);
    }
}
