package dev.steppe.scheduler.fleet.volume.claim;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim.ClaimPhase;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.Optional;

/** Finds why a claim cannot be granted or used yet, in words for the job's owner. */
public final class ClaimObstacles {
    private ClaimObstacles() {}

    /** Empty if the allocation holds all its volumes, or has only to ask for them. */
    public static Optional<String> ofAllocation(StateTableReadAccess state, String allocationId) {
        return state.volumes().claimsOf(allocationId).stream()
                .flatMap(claim ->
                        of(state, claim).map(why -> "volume " + Problems.quote(idOf(claim)) + ": " + why).stream())
                .findFirst();
    }

    /** Whether the allocation waits for a lost node that no controller can cut off. */
    public static boolean needsOperator(StateTableReadAccess state, String allocationId) {
        return state.volumes().claimsOf(allocationId).stream()
                .filter(claim -> !claim.granted())
                .anyMatch(claim -> state.volumes().claimsOn(claim.volume()).stream()
                        .anyMatch(other -> blocks(other, claim)
                                && other.attachment() == null
                                && ClaimTransitions.isLost(state, other.nodeId())));
    }

    static Optional<String> of(StateTableReadAccess state, VolumeClaim claim) {
        return switch (claim.phase()) {
            case HELD, DETACHING -> Optional.empty();
            case ATTACHING -> Optional.of("it is being attached" + controllerTrouble(state, claim));
            case RESERVED ->
                PostRestoreRecovery.describe(state, false)
                        // It may still run what it was cut off from, and says so only when it registers.
                        .or(() -> ClaimTransitions.isLost(state, claim.nodeId())
                                ? Optional.of("its node is out of touch")
                                : Optional.empty())
                        .or(() -> state.volumes().claimsOn(claim.volume()).stream()
                                .filter(other -> blocks(other, claim))
                                .findFirst()
                                .map(other -> heldBy(state, other)))
                        .or(() -> missingPlugin(state, claim));
        };
    }

    /** A detach takes the volume from the whole node, whatever the access mode. */
    private static boolean blocks(VolumeClaim other, VolumeClaim claim) {
        return other.granted()
                && (other.conflictsWith(claim)
                        || (other.phase() == ClaimPhase.DETACHING
                                && other.nodeId().equals(claim.nodeId())));
    }

    private static String heldBy(StateTableReadAccess state, VolumeClaim other) {
        String node = "node " + Ids.shorten(other.nodeId());
        String holder = "allocation " + Ids.shorten(other.allocationId());
        if (other.phase() == ClaimPhase.DETACHING) {
            String trouble = controllerTrouble(state, other);
            return "it is being detached from " + node
                    + (trouble.isEmpty()
                            ? ""
                            : trouble + ". If it is detached already, run: " + command(other, "-force "));
        }
        if (!ClaimTransitions.hasEnded(state, other)) {
            return holder + " on " + node + " still uses it";
        }
        return ClaimTransitions.isLost(state, other.nodeId())
                ? "%s is out of touch, and %s may still write there. Once that machine is off, run: %s"
                        .formatted(node, holder, command(other, ""))
                : "%s has not unmounted it for %s yet. If it never will, run: %s"
                        .formatted(node, holder, command(other, ""));
    }

    private static Optional<String> missingPlugin(StateTableReadAccess state, VolumeClaim claim) {
        StoredVolume volume = state.volumes().rows().get(claim.volume());
        if (volume == null || volume.spec().type() != VolumeSpec.VolumeKind.CSI) {
            return Optional.empty();
        }
        String pluginId = volume.spec().pluginId();
        CsiPluginInstance plugin = state.nodes()
                .find(claim.nodeId())
                .flatMap(node -> CsiPluginInstance.on(node, pluginId, false))
                .filter(CsiPluginInstance::healthy)
                .orElse(null);
        if (plugin == null) {
            return Optional.of("CSI plug-in " + Problems.quote(pluginId) + " is not healthy on this node");
        }
        return plugin.controllerRequired() ? missingController(state, pluginId) : Optional.empty();
    }

    private static String controllerTrouble(StateTableReadAccess state, VolumeClaim claim) {
        return missingController(state, requireNonNull(claim.attachment()).pluginId())
                .or(() -> Optional.of(claim.problem()).filter(it -> !it.isEmpty()))
                .map(why -> ", but " + why)
                .orElse("");
    }

    private static Optional<String> missingController(StateTableReadAccess state, String pluginId) {
        return state.nodes().withController(pluginId).findAny().isPresent()
                ? Optional.empty()
                : Optional.of("CSI plug-in " + Problems.quote(pluginId) + " has no healthy controller");
    }

    private static String command(VolumeClaim claim, String flags) {
        String namespace = claim.volume().substring(0, claim.volume().indexOf('/'));
        return "steppe volume detach %s%s%s %s"
                .formatted(
                        flags,
                        namespace.equals(JobKey.DEFAULT_NAMESPACE) ? "" : "-namespace " + namespace + " ",
                        idOf(claim).matches("[\\w.-]+") ? idOf(claim) : "'" + idOf(claim) + "'",
                        claim.nodeId());
    }

    private static String idOf(VolumeClaim claim) {
        return claim.volume().substring(claim.volume().indexOf('/') + 1);
    }
}
