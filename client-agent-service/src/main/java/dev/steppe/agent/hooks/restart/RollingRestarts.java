package dev.steppe.agent.hooks.restart;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** Where a hook asks for a restart that would reach all of a group's allocations at about the same time. */
@Component
public final class RollingRestarts implements GroupHookFactory {
    private final NodeSchedulerClient scheduler;
    private final Map<GroupHookContext, RestartTurnTaker> takers = new ConcurrentHashMap<>();

    RollingRestarts(NodeSchedulerClient scheduler) {
        this.scheduler = scheduler;
    }

    /** Returns at once. The task must be running. */
    public void submit(RollingRestartRequest request) {
        takers.computeIfPresent(request.task.group(), (_, taker) -> {
            taker.submit(request);
            return taker;
        });
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        RestartTurnTaker taker = new RestartTurnTaker(group, scheduler);
        takers.put(group, taker);
        return Optional.of(new GroupHook() {
            @Override
            public void beforeStart() {
                taker.resume();
            }

            @Override
            public void beforeStop() {
                close();
            }

            @Override
            public void close() {
                takers.remove(group);
                taker.stop();
            }
        });
    }
}
