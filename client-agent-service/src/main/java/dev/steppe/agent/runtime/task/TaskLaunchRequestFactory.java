package dev.steppe.agent.runtime.task;

import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.Ids;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** Builds the request that a driver gets for one run of a task. */
final class TaskLaunchRequestFactory {
    private TaskLaunchRequestFactory() {}

    static String newRunId(TaskHookContext task) {
        return Ids.shorten(task.group().assignment().id()) + "-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Hooks add the mounts and devices of a new run. An existing run has them already. */
    static TaskLaunchRequest forRun(TaskHookContext task, String runId) {
        return TaskLaunchRequest.of(runId, task.group().assignment(), task.task(), task.environment(), task.directory())
                .withNetworkNamespace(
                        task.network().map(GroupNetwork::namespace).orElse(null));
    }
}
