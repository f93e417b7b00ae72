package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim.ClaimPhase;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.Map;

/**
 * Grants an allocation all its claims, or none while one conflicts with a claim that is granted already. Nothing else
 * grants a claim, and only the allocation's agent asks, so that agent always knows what it must release.
 *
 * <p>Replies with what the allocation still waits for, or with the empty string once it may mount.
 */
public record AcquireVolumesCommand(String nodeId, String allocationId) implements Command<String> {

    @Override
    public String decide(Transaction tx) {
        List<VolumeClaim> claims = tx.volumes().claimsOf(allocationId);
        if (claims.isEmpty() || !claims.getFirst().nodeId().equals(nodeId)) {
            return PostRestoreRecovery.describe(tx, false)
                    .orElseThrow(() -> Refusal.conflict("the allocation has no claim on it"));
        }
        for (VolumeClaim claim : claims) {
            if (tx.volumes().find(claim.volume()).isEmpty()) {
                return "volume " + Problems.quote(claim.volume()) + ": the restored state lacks it; register it again";
            }
            if (claim.phase() == ClaimPhase.DETACHING) {
                throw Refusal.conflict("the allocation's claim on " + Problems.quote(claim.volume()) + " was released");
            }
        }
        if (claims.stream()
                .allMatch(
                        claim -> claim.granted() || ClaimObstacles.of(tx, claim).isEmpty())) {
            claims.stream().filter(claim -> !claim.granted()).forEach(claim -> tx.put(granted(tx, claim)));
        }
        return ClaimObstacles.ofAllocation(tx, allocationId).orElse("");
    }

    private static VolumeClaim granted(Transaction tx, VolumeClaim claim) {
        VolumeSpec volume = tx.volumes().find(claim.volume()).orElseThrow().spec();
        return CsiPluginInstance.on(tx.nodes().require(claim.nodeId()), volume.pluginId(), false)
                .filter(plugin -> plugin.controllerRequired() && attaches(tx, volume.pluginId()))
                .map(plugin -> claim.withPhase(ClaimPhase.ATTACHING)
                        .withAttachment(new VolumeClaim.Attachment(
                                volume.pluginId(), volume.externalId(), plugin.externalNodeId(), Map.of())))
                .orElseGet(() -> claim.withPhase(ClaimPhase.HELD));
    }

    private static boolean attaches(Transaction tx, String pluginId) {
        return tx.nodes()
                .withController(pluginId)
                .flatMap(node -> CsiPluginInstance.on(node, pluginId, true).stream())
                .anyMatch(it -> it.can(CsiPluginInstance.CsiCapability.PUBLISH_UNPUBLISH_VOLUME));
    }
}
