package dev.steppe.agent.spi.driver;

import dev.steppe.model.job.Network;
import java.util.Optional;

/**
 * Opens the agent's resolver to a task, and gives the settings that point the task at it. Both methods return empty if
 * the resolver is off, or cannot listen there. The task then keeps the resolver that it would have anyway.
 */
public interface TaskResolver {
    /** For a task in the host's network namespace. */
    Optional<Network.Dns> onHostNetwork();

    /** For a task behind a bridge, on which the host has the address {@code gateway}. */
    Optional<Network.Dns> at(String gateway);
}
