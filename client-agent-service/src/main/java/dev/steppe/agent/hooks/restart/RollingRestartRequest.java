package dev.steppe.agent.hooks.restart;

import dev.steppe.agent.spi.hook.TaskHookContext;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The wish to restart one run of a task. It lapses when that run ends, for whatever reason. */
public final class RollingRestartRequest {
    final TaskHookContext task;
    private final String reason;
    final Duration splay;
    final boolean divertsTraffic;
    private final @Nullable Instant runStartedAt;
    private volatile boolean cancelled;
    private volatile boolean heldBack;
    private boolean carriedOut;

    /**
     * @param splay the longest random wait, where no turns are taken
     * @param divertsTraffic whether the group's services leave the catalogue meanwhile. A restart that the catalogue caused
     *     must leave it alone, or groups that read each other would restart each other for ever.
     */
    public RollingRestartRequest(TaskHookContext task, String reason, Duration splay, boolean divertsTraffic) {
        this.task = task;
        this.reason = reason;
        this.splay = splay;
        this.divertsTraffic = divertsTraffic;
        this.runStartedAt = task.state().startedAt();
    }

    public void cancel() {
        cancelled = true;
    }

    /** Whether the restart is under way, or may be at any moment. */
    public boolean isImminent() {
        return !heldBack && isWanted();
    }

    void setHeldBack(boolean waits) {
        heldBack = waits;
    }

    boolean isWanted() {
        return !cancelled && !hasLapsed();
    }

    boolean hasLapsed() {
        return task.running().isEmpty() || hasStartedAgain();
    }

    /** Whether the task runs again, or was never told to restart. */
    boolean isThrough() {
        return !carriedOut || hasStartedAgain();
    }

    void carryOut() {
        carriedOut = true;
        heldBack = false;
        task.restart(reason, false);
    }

    private boolean hasStartedAgain() {
        return !Objects.equals(task.state().startedAt(), runStartedAt);
    }
}
