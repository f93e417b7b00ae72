package dev.steppe.agent.spi.driver;

import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Network;
import dev.steppe.model.protocol.Assignment;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Chooses the name servers of a task, or of the network namespace that a group's tasks share. */
public interface TaskResolver {
    /**
     * The servers of the group's {@code dns} block, or else the agent's resolver, which this opens to the task. Null leaves the
     * task with the resolver that it would have anyway.
     *
     * @param hostAddress as {@link TaskDriver#hostAddress}; asked only if the agent's resolver is wanted
     */
    Network.@Nullable Dns choose(
            Assignment allocation, TaskEnvironment environment, Supplier<Optional<String>> hostAddress);
}
