package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.model.Ids;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim.ClaimPhase;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The ways in which a granted claim ends: its node confirms the unmount, a controller cuts its lost node off, or an
 * operator vouches for it. Time alone never ends one.
 */
public final class ClaimTransitions {
    private ClaimTransitions() {}

    /** The node has unmounted the allocation's volumes. */
    public static long release(Transaction tx, String nodeId, String allocationId) {
        tx.volumes().claimsOf(allocationId).stream()
                .filter(it -> it.nodeId().equals(nodeId))
                .forEach(it -> release(tx, it));
        return tx.volumes().claims().index();
    }

    /**
     * Makes a registering node's claims match what it may have mounted, which differ after a restore or while the node
     * was given up for lost. Runs after the node's allocations were adopted.
     */
    public static void reconcile(Transaction tx, String nodeId, NodeRegistration.Inventory inventory) {
        if (tx.featureVersion() < 2 || inventory.purpose() == NodeRegistration.Purpose.REJOIN_PAGE) {
            return;
        }
        boolean restored = inventory.purpose() == NodeRegistration.Purpose.REJOIN;
        Set<String> kept = new HashSet<>();
        for (VolumeGrant grant : inventory.volumes()) {
            VolumeClaim held = claimOf(grant, nodeId);
            VolumeClaim known = tx.volumes().claims().get(held.key());
            boolean foreign = tx.allocations()
                    .find(grant.allocationId())
                    .filter(it -> !it.nodeId().equals(nodeId))
                    .isPresent();
            kept.add(held.key());
            // An operator may have released the claim of an unmount that never ends, and that must stand.
            AllocationReport report = inventory.reports().get(grant.allocationId());
            boolean mayRun = report != null && !report.status().ended();
            if (!foreign
                    && (restored || mayRun)
                    && (known == null || (known.nodeId().equals(nodeId) && known.phase() != ClaimPhase.HELD))) {

                tx.put(held);
            }
        }
        for (VolumeClaim claim : List.copyOf(tx.volumes().claimsOnNode(nodeId))) {
            if (!kept.contains(claim.key()) && hasEnded(tx, claim)) {
                release(tx, claim);
            }
        }
        if (restored) {
            tx.allocations().onNode(nodeId).stream()
                    .filter(Allocation::live)
                    .forEach(it -> VolumeChecker.claim(tx, it));
        }
    }

    /**
     * An operator's word that nothing on the node uses the volume.
     *
     * @param skipController also that it is detached
     */
    public static long detach(Transaction tx, StoredVolume volume, String nodeId, boolean skipController) {
        List<VolumeClaim> claims = tx.volumes().grantedOn(volume.spec().key(), nodeId);
        requireEnded(tx, volume, claims);
        claims.forEach(claim -> {
            if (skipController) {
                tx.delete(claim);
            } else {
                release(tx, claim);
            }
        });
        return tx.volumes().claims().index();
    }

    public static void requireEnded(StateTableReadAccess state, StoredVolume volume, Collection<VolumeClaim> claims) {
        for (VolumeClaim claim : claims) {
            if (!hasEnded(state, claim)) {
                throw Refusal.conflict("%s is in use by allocation %s; stop that first"
                        .formatted(volume.spec(), Ids.shorten(claim.allocationId())));
            }
        }
    }

    /** The claims of lost nodes that a controller can cut off, since no allocation there is still meant to run with them. */
    static List<VolumeClaim> toFence(StateTableReadAccess state) {
        return state.volumes().nodesWithClaims().stream()
                .filter(nodeId -> isLost(state, nodeId))
                .flatMap(nodeId -> state.volumes().claimsOnNode(nodeId).stream())
                .filter(claim -> claim.attachment() != null && claim.phase() != ClaimPhase.DETACHING)
                .filter(claim -> state.volumes().grantedOn(claim.volume(), claim.nodeId()).stream()
                        .allMatch(it -> hasEnded(state, it)))
                .toList();
    }

    static boolean isLost(StateTableReadAccess state, String nodeId) {
        return state.nodes()
                .find(nodeId)
                .filter(node -> node.status() == NodeStatus.READY)
                .isEmpty();
    }

    static boolean hasEnded(StateTableReadAccess state, VolumeClaim claim) {
        return state.allocations()
                .find(claim.allocationId())
                .filter(it -> !it.status().ended())
                .isEmpty();
    }

    public static VolumeGrant grantOf(VolumeClaim claim, VolumeSpec volume) {
        VolumeClaim.Attachment attachment = claim.attachment();
        return new VolumeGrant(
                claim.allocationId(),
                claim.request(),
                volume,
                claim.mode(),
                claim.writes(),
                claim.block(),
                attachment == null ? "" : attachment.externalNodeId(),
                attachment == null ? Map.of() : attachment.publishContext());
    }

    /** Whether another claim on the node needs the volume to stay attached. */
    static boolean sharesAttachment(StateTableReadAccess state, VolumeClaim claim) {
        return state.volumes().grantedOn(claim.volume(), claim.nodeId()).stream()
                .anyMatch(it -> it.attachment() != null
                        && it.phase() != ClaimPhase.DETACHING
                        && !it.key().equals(claim.key()));
    }

    /** The last of a node's claims on a volume is the one that detaches it. */
    private static void release(Transaction tx, VolumeClaim claim) {
        if (claim.phase() == ClaimPhase.DETACHING) {
            return;
        }
        if (claim.attachment() == null || sharesAttachment(tx, claim)) {
            tx.delete(claim);
        } else {
            tx.put(claim.withPhase(ClaimPhase.DETACHING).withProblem(""));
        }
    }

    private static VolumeClaim claimOf(VolumeGrant grant, String nodeId) {
        VolumeSpec volume = grant.volume();
        return VolumeClaim.reserved(
                        grant.allocationId(),
                        grant.request(),
                        volume.key(),
                        nodeId,
                        grant.mode(),
                        grant.writes(),
                        grant.block(),
                        volume.type() == VolumeSpec.VolumeKind.CSI)
                .withPhase(ClaimPhase.HELD)
                .withAttachment(
                        grant.attachedTo().isEmpty()
                                ? null
                                : new VolumeClaim.Attachment(
                                        volume.pluginId(),
                                        volume.externalId(),
                                        grant.attachedTo(),
                                        grant.publishContext()));
    }
}
