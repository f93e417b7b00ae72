package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.task.TaskLifecycleRole;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.NetworkNamespaceHolder;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.model.job.Sidecar;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Creates the hooks of a group with sidecars. Its other tasks start only once every sidecar listens. */
@Component
@Order(40)
final class SidecarHookFactory implements GroupHookFactory, TaskHookFactory {
    private static final Duration POLL = Duration.ofMillis(50);

    private final NodeSchedulerClient scheduler;
    private final NetworkNamespaceHolder holder;
    private final LocalMesh mesh;
    private final LocalCatalog catalog;
    private final ObjectProvider<CatalogWatcher> watcher;
    private final Set<SidecarHook> sidecars = ConcurrentHashMap.newKeySet();

    /** The watcher needs the allocations, which need this. */
    SidecarHookFactory(
            NodeSchedulerClient scheduler,
            NetworkNamespaceHolder holder,
            LocalMesh mesh,
            LocalCatalog catalog,
            ObjectProvider<CatalogWatcher> watcher) {
        this.scheduler = scheduler;
        this.holder = holder;
        this.mesh = mesh;
        this.catalog = catalog;
        this.watcher = watcher;
        mesh.onChange(() -> sidecars.forEach(SidecarHook::wake));
        catalog.onChange(services -> sidecars.forEach(sidecar -> sidecar.catalogChanged(services)));
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        if (countIn(group) == 0) {
            return Optional.empty();
        }
        mesh.start();
        watcher.getObject().start();
        return Optional.of(new GroupHook() {
            @Override
            public void beforeStop() {
                of(group).forEach(SidecarHook::drain);
            }
        });
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        GroupHookContext group = task.group();
        if (countIn(group) == 0 || TaskLifecycleRole.of(task.task()) == TaskLifecycleRole.POSTSTOP) {
            return Optional.empty();
        }
        for (Sidecar sidecar : Sidecar.allOf(group.assignment().group())) {
            if (sidecar.task().equals(task.task().name())) {
                SidecarHook hook = new SidecarHook(task, sidecar, this);
                sidecars.add(hook);
                return Optional.of(hook);
            }
        }
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws InterruptedException {
                while (of(group).filter(SidecarHook::isListening).count() < countIn(group)) {
                    Thread.sleep(POLL);
                }
            }

            @Override
            public void afterStart() {
                of(group).forEach(SidecarHook::taskStarted);
            }
        });
    }

    NodeSchedulerClient scheduler() {
        return scheduler;
    }

    NetworkNamespaceHolder holder() {
        return holder;
    }

    LocalMesh mesh() {
        return mesh;
    }

    LocalCatalog catalog() {
        return catalog;
    }

    void forget(SidecarHook hook) {
        sidecars.remove(hook);
    }

    private Stream<SidecarHook> of(GroupHookContext group) {
        return sidecars.stream().filter(sidecar -> sidecar.group().equals(group));
    }

    private static long countIn(GroupHookContext group) {
        return Sidecar.servicesOf(group.assignment().group()).count();
    }
}
