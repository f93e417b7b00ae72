package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.node.DriverRegistry;
import dev.steppe.agent.node.HostHardware;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.StoredAllocationState.EndReason;
import dev.steppe.agent.runtime.task.TaskRunnerDependencies;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.OrphanedTaskReaper;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.protocol.Assignment;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.stereotype.Component;

/**
 * Owns all the allocations of this node, and makes them match what the scheduler assigned. Work reaches a process in
 * these steps:
 *
 * <ol>
 *   <li>{@code AssignedAllocationPollLoop} long-polls the scheduler, pulls what changed and calls {@link #apply}.
 *   <li>{@link #apply} stores each new allocation as a {@link ManagedAllocation}, which starts a thread for its
 *       {@link AllocationRunner} and one for each task's {@code TaskRunner}.
 *   <li>The {@link AllocationRunner} waits for predecessors and memory, builds the directories, runs the group
 *       hooks and then allows the tasks to launch.
 *   <li>Each {@code TaskRunner} runs its task's hooks and calls {@code TaskDriver.start}.
 *   <li>{@link AllocationStatusReporter} sends the resulting states back to the scheduler.
 * </ol>
 *
 * <p>Any thread may call this class. The methods that apply the scheduler's decisions are synchronized and never wait
 * for a task. Readers take no lock. Each allocation's state is guarded by that allocation's own lock.
 *
 * <p>After an agent restart, running tasks are adopted at once, but nothing is launched before the first
 * {@link #apply}, because the stored assignments may be out of date. An ended allocation stays here for as long as the
 * scheduler lists it, so that it is not run twice. Closing the manager leaves all tasks running.
 */
@Component
public final class AllocationManager implements AutoCloseable {
    private static final Duration FINAL_REPORTS_TIMEOUT = Duration.ofSeconds(2);

    private final AllocationRunnerDependencies dependencies;
    private final AllocationDirectoryGarbageCollector collector;
    private final Map<String, ManagedAllocation> byId = new ConcurrentHashMap<>();
    private boolean suspended;
    private volatile boolean syncedWithScheduler;

    AllocationManager(
            AllocationSettings settings,
            LocalNodeDescription node,
            AgentStore store,
            AllocationStatusReporter reporter,
            AgentDataDirectory directory,
            DriverRegistry drivers,
            ObjectProvider<GroupHookFactory> groupHooks,
            ObjectProvider<TaskHookFactory> taskHooks) {
        Map<String, String> inheritedEnvironment = new HashMap<>(System.getenv());
        inheritedEnvironment
                .keySet()
                .removeIf(name ->
                        name.startsWith("STEPPE_") || !settings.inheritEnv().contains(name));
        Semaphore startPermits = new Semaphore(Math.max(4, 2 * HostHardware.cores()), true);
        TaskRunnerDependencies taskDependencies = new TaskRunnerDependencies(
                drivers, taskHooks.orderedStream().toList(), startPermits, inheritedEnvironment);
        this.dependencies = new AllocationRunnerDependencies(
                node,
                store,
                reporter,
                new NodeMemoryReservations(),
                directory.allocations(),
                groupHooks.orderedStream().toList(),
                taskDependencies);
        this.collector = new AllocationDirectoryGarbageCollector(settings, directory.allocations());
    }

    /**
     * Loads the allocations that an earlier agent process stored. Running tasks are adopted, and nothing is launched
     * yet.
     */
    public synchronized void restore() {
        for (var saved : dependencies.store().allocations(StoredAllocationState.class)) {
            addAndStart(new ManagedAllocation(dependencies, saved.assignment(), saved.progress()));
        }
    }

    public ManagedAllocation require(String id) {
        ManagedAllocation allocation = byId.get(id);
        if (allocation == null) {
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND,
                    "allocation not found on its node: %s; it has not arrived yet, or has been collected"
                            .formatted(Problems.quote(id)));
        }
        return allocation;
    }

    /** The allocations that have not ended, including those that are still stopping. */
    public List<ManagedAllocation> active() {
        return byId.values().stream()
                .filter(allocation -> !allocation.hasEnded())
                .toList();
    }

    public boolean isActive(String id) {
        ManagedAllocation allocation = byId.get(id);
        return allocation != null && !allocation.hasEnded();
    }

    /** The allocations that have ended and are not yet collected. */
    public List<ManagedAllocation> ended() {
        return byId.values().stream().filter(ManagedAllocation::hasEnded).toList();
    }

    /** The {@code AllocModifyIndex} of each allocation as last pulled, or 0 after {@link #resetModifyIndexes}. */
    public Map<String, Long> modifyIndexes() {
        return byId.values().stream()
                .collect(Collectors.toMap(
                        ManagedAllocation::id,
                        allocation -> allocation.assignment().allocModifyIndex()));
    }

    /**
     * Applies one diff from the watch. Removals and updates come first, so that a new allocation sees which stopping
     * allocations it must wait for. New allocations start in the order given.
     */
    public synchronized void apply(Collection<String> removed, List<Assignment> updated, List<Assignment> added) {
        if (suspended) {
            return;
        }
        removed.stream().map(byId::get).filter(Objects::nonNull).forEach(this::remove);
        updated.forEach(
                newer -> Optional.ofNullable(byId.get(newer.id())).ifPresent(allocation -> allocation.update(newer)));
        byId.values().stream().filter(AllocationManager::isCollectedOrphan).forEach(this::remove);
        byId.values().forEach(ManagedAllocation::confirm);
        for (Assignment assignment : added) {
            var incoming = new ManagedAllocation(dependencies, assignment, StoredAllocationState.received(assignment));
            incoming.update(assignment);
            if (Files.exists(incoming.directory().root())) {
                incoming.handleLostRecord();
            }
            incoming.confirm();
            addAndStart(incoming);
        }
        if (!syncedWithScheduler) {
            syncedWithScheduler = true;
            // A directory without a record may still hold secrets, so it is removed before the next regular collection.
            Thread.ofVirtual().name("collect").start(() -> collector.removeUnowned(byId::containsKey));
        }
    }

    /**
     * Sets every allocation's modify index to 0, because the cluster was restored or lost its state and its old indexes
     * mean nothing now. The allocations keep running.
     *
     * @return every allocation here, with those that were told to stop shown as such
     */
    public synchronized List<Assignment> resetModifyIndexes() {
        byId.values()
                .forEach(allocation -> allocation.update(allocation.assignment().withAllocModifyIndex(0)));
        return byId.values().stream()
                .map(allocation -> allocation.storedState().ending() == EndReason.STOPPED
                        ? allocation.assignment().withDesiredStatus(DesiredStatus.STOP)
                        : allocation.assignment())
                .toList();
    }

    /** The current status of each allocation, by ID. */
    public Map<String, AllocationReport> reports() {
        return byId.values().stream().collect(Collectors.toMap(ManagedAllocation::id, ManagedAllocation::report));
    }

    public void reportAll() {
        byId.values().forEach(ManagedAllocation::reportAgain);
    }

    /** Stops the allocations whose {@code stop_after_client_disconnect} has run out. */
    public void stopAfterDisconnect(Duration disconnectedFor) {
        for (ManagedAllocation allocation : byId.values()) {
            Duration limit = allocation.assignment().group().stopOnClientAfter();
            if (limit != null && limit.isPositive() && disconnectedFor.compareTo(limit) > 0) {
                allocation.beginEnding(EndReason.DISCONNECTED);
            }
        }
    }

    /**
     * Removes the directories of ended allocations beyond the configured limits, and directories that no allocation
     * owns.
     */
    public void collect() {
        collector.collectEnded(byId.values());
        if (syncedWithScheduler) {
            collector.removeUnowned(byId::containsKey);
        }
    }

    /** Fails the allocation, and removes its files once it has ended. */
    public CompletableFuture<Void> evict(ManagedAllocation allocation, String reason) {
        CompletableFuture<Void> removed = new CompletableFuture<>();
        allocation.evict(reason);
        allocation.whenEnded(() -> Thread.ofVirtual().name("collect").start(() -> {
            collector.removeFiles(allocation);
            removed.complete(null);
        }));
        return removed;
    }

    /** A live view of the allocation IDs and run IDs that this agent has a record of. */
    public OrphanedTaskReaper.KnownIds knownIds() {
        return new OrphanedTaskReaper.KnownIds(
                byId::containsKey,
                runId -> byId.values().stream()
                        .flatMap(allocation -> allocation.managedTasks().stream())
                        .anyMatch(task -> task.storedState().runId().equals(runId)));
    }

    /** Removes the files of every allocation that has ended. */
    public void collectAll() {
        byId.values().stream().filter(ManagedAllocation::hasEnded).forEach(collector::removeFiles);
    }

    public void collect(String id) {
        ManagedAllocation allocation = require(id);
        if (!allocation.hasEnded()) {
            throw Refusal.conflict("the allocation is still running, so it cannot be collected; stop it first");
        }
        collector.removeFiles(allocation);
    }

    /**
     * Stops every task, for an agent that must leave none behind. The next agent on this data directory starts the
     * tasks again without using a restart attempt. Interrupted batch work runs again from its beginning.
     *
     * @param gracePeriod how long tasks may stop in order, with their own delays and timeouts, before all are killed
     * quickly
     */
    public void suspend(Duration gracePeriod) {
        synchronized (this) {
            suspended = true;
        }
        byId.values().forEach(ManagedAllocation::suspend);
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            byId.values().forEach(allocation -> executor.execute(() -> allocation.stopSuspended(gracePeriod)));
        }
        if (gracePeriod.isPositive()) {
            dependencies.reporter().awaitSent(FINAL_REPORTS_TIMEOUT);
        }
    }

    /** Ends every task at once. */
    public void suspend() {
        suspend(Duration.ZERO);
    }

    @Override
    public void close() {
        byId.values().forEach(allocation -> allocation.lock().close());
    }

    private void addAndStart(ManagedAllocation incoming) {
        Assignment assignment = incoming.assignment();
        List<ManagedAllocation> predecessors = byId.values().stream()
                .filter(existing -> assignment.replaces().contains(existing.id())
                        || assignment.previousId().equals(existing.id())
                        || (!existing.hasEnded()
                                && (conflicts(assignment, existing.assignment())
                                        || needsVolumeOf(assignment, existing.assignment())
                                        || needsDeviceOf(assignment, existing))))
                .toList();
        byId.put(incoming.id(), incoming);
        incoming.startRunners(predecessors);
    }

    private void remove(ManagedAllocation allocation) {
        if (allocation.markRemoved()) {
            allocation.whenEnded(() -> Thread.ofVirtual().name("collect").start(() -> {
                collector.removeFiles(allocation);
                allocation.lock().update(() -> dependencies.store().delete(allocation.id()));
                allocation.lock().close();
                byId.remove(allocation.id());
            }));
        }
    }

    /**
     * No scheduler will ever collect an allocation from before a restore, so its record is deleted once its files are
     * gone.
     */
    private static boolean isCollectedOrphan(ManagedAllocation allocation) {
        return allocation.assignment().allocModifyIndex() == 0
                && allocation.hasEnded()
                && !Files.exists(allocation.directory().root());
    }

    /**
     * Whether two allocations cannot run together: they share a port or a core, or have the same job, group and index.
     */
    private static boolean conflicts(Assignment incoming, Assignment existing) {
        boolean sameSlot = incoming.job().key().equals(existing.job().key())
                && incoming.group().name().equals(existing.group().name())
                && incoming.index() == existing.index();
        // A system job's canary replaces the node's allocation, where a service's runs beside it.
        return (sameSlot && (!incoming.canary() || incoming.job().type().runsOnEveryNode()))
                || !Collections.disjoint(ports(incoming.grant()), ports(existing.grant()))
                || !Collections.disjoint(cores(incoming.grant()), cores(existing.grant()));
    }

    /** A volume of {@code --host-volume} has no claims, so its next writer waits here for the last one to end. */
    private static boolean needsVolumeOf(Assignment incoming, Assignment existing) {
        return incoming.group().volumes().values().stream()
                .filter(wanted -> wanted.isHost() && wanted.writes())
                .anyMatch(wanted -> existing.group().volumes().values().stream()
                        .anyMatch(used -> used.isHost()
                                && used.writes()
                                && (wanted.writesAlone() || used.writesAlone())
                                && used.sourceFor(existing.index()).equals(wanted.sourceFor(incoming.index()))));
    }

    /** The scheduler gives out a share as soon as its holder is told to stop. Holders that stay are no obstacle. */
    private static boolean needsDeviceOf(Assignment incoming, ManagedAllocation existing) {
        return incoming.grant().total().named().keySet().stream()
                .anyMatch(name -> existing.assignment().grant().total().of(name) > 0
                        && (existing.isEnding() || existing.node().capacity().of(name) == 1));
    }

    private static Set<Integer> ports(Grant grant) {
        return grant.ports().stream().map(Grant.Port::value).collect(Collectors.toSet());
    }

    private static Set<Integer> cores(Grant grant) {
        return grant.tasks().values().stream()
                .flatMap(share -> share.cores().stream())
                .collect(Collectors.toSet());
    }
}
