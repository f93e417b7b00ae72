package dev.steppe.model.protocol;

import dev.steppe.model.node.Node;
import java.util.List;

/**
 * {@code POST /internal/v1/node/register}, answered by a {@link NodeSession}. An agent sends it when it starts, when
 * its node changes, and when a heartbeat gets 404.
 *
 * @param secret chosen by the agent on its first start; proves the node in every later call
 * @param passive the node takes placements but runs nothing and never expires
 * @param running what the agent still runs from an earlier incarnation of the cluster; otherwise empty
 */
public record NodeRegistration(Node node, String secret, boolean passive, List<Assignment> running) {
    @Override
    public String toString() {
        return "NodeRegistration[" + node.id() + "]";
    }
}
