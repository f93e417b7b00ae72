package dev.steppe.agent.hooks.secrets;

import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.TmpfsMounter;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.allocation.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Gives each task a tmpfs before any other hook writes for it. The mount outlives the agent, as the task does. An agent of the first release would neither unmount it nor find the templates in it, so mounting waits for feature version 2. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SecretsTmpfsHookFactory implements GroupHookFactory, TaskHookFactory {
    private static final Logger log = LoggerFactory.getLogger(SecretsTmpfsHookFactory.class);

    private final int megabytes;
    private final AgentStore store;
    private final AtomicBoolean warned = new AtomicBoolean();

    SecretsTmpfsHookFactory(SecretsDirSettings settings, AgentStore store) {
        this.store = store;
        this.megabytes = settings.secretsDirMb();
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        return Optional.of(new GroupHook() {
            // Mounted for all tasks at once, because a prestart task may write secrets for its siblings.
            @Override
            public void beforeStart() throws TaskStartException {
                for (TaskHookContext task : group.tasks()) {
                    if (task.state().startedAt() == null) {
                        ensureMounted(task);
                    }
                }
            }

            @Override
            public void afterStop() {
                group.tasks().forEach(SecretsTmpfsHookFactory::wipe);
            }
        });
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws TaskStartException {
                ensureMounted(task);
            }

            // Mounts again after a reboot, so that templates render into memory. A secrets/ on disk is left as it is.
            @Override
            public void adopted() {
                try {
                    if (SecretsDirResetCounter.isInMemory(task)) {
                        ensureMounted(task);
                    }
                } catch (TaskStartException e) {
                    log.warn("In allocation {}: {}", task.group().assignment().id(), e.getMessage());
                }
            }
        });
    }

    /** Does not mount over files that an agent unable to mount left on disk, since the task may need them. */
    private void ensureMounted(TaskHookContext task) throws TaskStartException {
        Path secrets = task.directory().secrets();
        try {
            synchronized (task) {
                boolean hadMount = SecretsDirResetCounter.isInMemory(task);
                boolean mounted = TmpfsMounter.isMounted(secrets);
                if (mounted ? hadMount : (!hadMount && !DirectoryOperations.isEmpty(secrets))) {
                    return;
                }
                boolean wanted = megabytes > 0 && store.featureVersion() >= 2;
                if (!mounted) {
                    DirectoryOperations.empty(secrets);
                    mounted = wanted && TmpfsMounter.mount(secrets, megabytes);
                }
                if (mounted || hadMount) {
                    SecretsDirResetCounter.advance(task, mounted);
                }
                if (!mounted && wanted && !warned.getAndSet(true)) {
                    log.warn("This agent may not mount a tmpfs, so its tasks' secrets/ directories are on disk");
                }
            }
        } catch (IOException e) {
            throw TaskStartException.recoverable(TaskStartException.SETUP, "cannot prepare secrets/: " + e);
        }
    }

    /** A task that the next agent will start again gives up its mount, but keeps what it has on disk. */
    private static void wipe(TaskHookContext task) {
        try {
            if (task.state().state() == TaskState.Phase.DEAD || SecretsDirResetCounter.isInMemory(task)) {
                task.directory().wipeSecrets();
            }
        } catch (IOException e) {
            log.warn(
                    "Cannot wipe the secrets of allocation {}: {}",
                    task.group().assignment().id(),
                    e.toString());
        }
    }
}
