package dev.steppe.model.protocol;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.node.Node;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * {@code POST /internal/v1/node/register}, answered by a {@link NodeSession}. An agent sends it when it starts, when
 * its node changes, and when a heartbeat gets 404.
 *
 * @param secret chosen by the agent on its first start; proves the node in every later call
 * @param running what the agent has from an earlier incarnation of the cluster, ended or not; otherwise empty
 * @param inventory missing from agents that run nothing real, and from those of the first release
 */
public record NodeRegistration(
        Node node,
        String secret,
        List<Assignment> running,
        @Nullable Inventory inventory) {

    public NodeRegistration(Node node, String secret, List<Assignment> running) {
        this(node, secret, running, null);
    }

    /**
     * The allocations that the agent holds, so that one commit both makes its node ready and stores its reports.
     *
     * @param incarnation of the newest state that the agent has acted on; empty if there is none
     * @param index of that state
     * @param reports on each allocation that the agent holds, by ID
     * @param volumes every volume that may be mounted on the node
     */
    public record Inventory(
            Purpose purpose,
            String incarnation,
            long index,
            Map<String, AllocationReport> reports,
            List<VolumeGrant> volumes) {
        public Inventory(Purpose purpose, String incarnation, long index, Map<String, AllocationReport> reports) {
            this(purpose, incarnation, index, reports, List.of());
        }
    }

    public enum Purpose {
        /**
         * An ordinary registration. If the cluster has lost the state that the agent acted on, nothing changes and the
         * agent must rejoin.
         */
        JOIN,
        /** One page of {@code running}, with the reports on that page. More follow. */
        REJOIN_PAGE,
        /** The last page, with every report. */
        REJOIN
    }

    @Override
    public String toString() {
        return "NodeRegistration[" + node.id() + "]";
    }
}
