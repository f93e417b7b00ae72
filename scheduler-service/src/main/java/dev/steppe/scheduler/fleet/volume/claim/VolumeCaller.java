package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.Comparator;
import java.util.Optional;

/** Has an agent take one step. A failure, or no answer, is a {@code Refusal}. */
@FunctionalInterface
public interface VolumeCaller {
    VolumeCall.VolumeCallResult call(Node node, VolumeCall call);

    /** A plug-in that keeps volumes on its own node has a controller on each, so the nearest one is asked. */
    static Optional<Node> controllerFor(StateTableReadAccess state, VolumeSpec volume, String preferredNodeId) {
        return state.nodes()
                .withController(volume.pluginId())
                .min(Comparator.comparing((Node node) -> CsiPluginInstance.on(node, volume.pluginId(), false)
                                .filter(it -> volume.isReachableFrom(it.topology()))
                                .isEmpty())
                        .thenComparing(node -> !node.id().equals(preferredNodeId)));
    }
}
