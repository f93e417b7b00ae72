package dev.steppe.agent.runtime.task;

import dev.steppe.driver.TaskStartException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The hooks of a task or a group. A hook that throws is logged, and stops neither the other hooks nor the life cycle.
 */
public final class HookRunner<H> {
    private static final Logger log = LoggerFactory.getLogger(HookRunner.class);

    private final List<H> hooks = new CopyOnWriteArrayList<>();
    private volatile String creationFailure = "";

    public <F> void create(List<F> factories, Function<F, Optional<H>> create) {
        for (F factory : factories) {
            try {
                create.apply(factory).ifPresent(hooks::add);
            } catch (RuntimeException e) {
                log.error("{} failed", factory.getClass().getSimpleName(), e);
                creationFailure = e.toString();
            }
        }
    }

    /** Returns the hooks, or throws if a factory failed: a task must not start without one of its hooks. */
    public List<H> requireAll() throws TaskStartException {
        if (!creationFailure.isEmpty()) {
            throw TaskStartException.fatal(TaskStartException.SETUP, creationFailure);
        }
        return all();
    }

    public List<H> all() {
        return Collections.unmodifiableList(hooks);
    }

    public void callEach(Consumer<H> callback) {
        for (H hook : hooks) {
            try {
                callback.accept(hook);
            } catch (RuntimeException e) {
                log.error("{} failed", hook.getClass().getSimpleName(), e);
            }
        }
    }

    /** Makes the last call to each hook, and then drops the hooks. */
    public void callEachAndClear(Consumer<H> callback) {
        callEach(callback);
        hooks.clear();
    }
}
