package dev.steppe.agent.hooks.volume;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.MountedVolumes;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.Reports;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Takes each allocation's volumes through the same steps, whatever their kind: ask for the grants, store them, mount;
 * and unmount, tell the leader, forget. Every step is safe to repeat, and the stored grants say where to resume.
 */
@Component
final class ClaimedVolumes implements MountedVolumes, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ClaimedVolumes.class);
    private static final String SETTING = "volume-grants/";
    private static final Duration LONG_POLL_WAIT = Duration.ofSeconds(3);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(10);

    private final NodeSchedulerClient scheduler;
    private final AgentStore store;
    private final Map<VolumeSpec.VolumeKind, VolumeMounter> mounters;
    private final Map<String, StoredGrants> stored = new ConcurrentHashMap<>();

    /** What this process has mounted, by allocation. */
    private final Map<String, Map<String, MountedVolume>> mounted = new ConcurrentHashMap<>();

    /** The stored grants that are unmounted already, and so no longer keep their volume staged. */
    private final Set<VolumeGrant> unmounted = ConcurrentHashMap.newKeySet();

    private final Map<String, Thread> releasing = new ConcurrentHashMap<>();
    private final Map<String, ReentrantLock> locksByVolume = new ConcurrentHashMap<>();
    private long registrations;

    record StoredGrants(String allocationId, List<VolumeGrant> grants) {}

    /** @param mountPoint whether the path is only an empty directory if the mount is gone */
    record MountedVolume(Path path, boolean writable, boolean mountPoint) {}

    ClaimedVolumes(NodeSchedulerClient scheduler, AgentStore store, List<VolumeMounter> mounters) {
        this.scheduler = scheduler;
        this.store = store;
        this.mounters = mounters.stream().collect(Collectors.toMap(VolumeMounter::kind, it -> it));
        store.settings(SETTING, StoredGrants.class).forEach(it -> stored.put(it.allocationId(), it));
    }

    /** Returns the volumes that the allocation has claims on, by the names of its requests. Waits for their grants. */
    Map<String, MountedVolume> mount(Assignment allocation, Consumer<String> tell)
            throws IOException, InterruptedException {
        Map<String, MountedVolume> known = mounted.get(allocation.id());
        if (known != null && answers(known.values())) {
            return known;
        }
        mounted.remove(allocation.id());
        Map<String, MountedVolume> volumes = new HashMap<>();
        for (VolumeGrant grant : acquire(allocation.id(), tell)) {
            MountOptions asked =
                    MountOptions.of(requireNonNull(allocation.group().volumes().get(grant.request())), new Problems());
            ReentrantLock lock = lock(grant);
            try {
                boolean mountPoint = grant.volume().type() != VolumeSpec.VolumeKind.HOST && !grant.block();
                volumes.put(
                        grant.request(),
                        new MountedVolume(mounterOf(grant).mount(grant, asked, tell), grant.writes(), mountPoint));
            } catch (IOException e) {
                throw new IOException("cannot mount " + grant.volume() + ": " + e.getMessage(), e);
            } finally {
                lock.unlock();
            }
        }
        if (!answers(volumes.values())) {
            throw new IOException("a volume is missing, or does not answer");
        }
        mounted.put(allocation.id(), volumes);
        return volumes;
    }

    /** Starts to give the allocation's volumes back, and keeps trying in the background. */
    void release(String allocationId) {
        mounted.remove(allocationId);
        releasing.computeIfAbsent(
                allocationId,
                _ -> Thread.ofVirtual().name("volume-release").start(() -> {
                    try {
                        for (Duration delay = Duration.ofMillis(250);
                                !tryRelease(allocationId);
                                delay = Collections.min(List.of(delay.multipliedBy(2), MAX_RETRY_DELAY))) {
                            Thread.sleep(delay);
                        }
                    } catch (InterruptedException _) {
                        // The next agent process resumes it.
                    }
                }));
    }

    @Override
    public synchronized List<VolumeGrant> list(Predicate<String> isActive) {
        registrations++;
        List<VolumeGrant> grants = stored.values().stream()
                .flatMap(it -> it.grants().stream())
                .filter(it -> !unmounted.contains(it))
                .toList();
        stored.keySet().stream().filter(isActive.negate()).forEach(this::release);
        return grants;
    }

    @Override
    public synchronized void registered(List<VolumeGrant> listed) {
        listed.stream()
                .map(VolumeGrant::allocationId)
                .filter(id -> !stored.containsKey(id))
                .forEach(this::release);
        registrations++;
    }

    @Override
    public void close() {
        releasing.values().forEach(Thread::interrupt);
    }

    /** Empty if the allocation has no claims. */
    private List<VolumeGrant> acquire(String allocationId, Consumer<String> tell)
            throws IOException, InterruptedException {
        for (long index = 0; store.featureVersion() >= 2; ) {
            long registrationsBefore = registrations();
            VolumeGrant.GrantReply reply;
            try {
                reply = scheduler.postBlockingQuery(
                        "volumes/acquire",
                        new VolumeGrant.GrantRequest(allocationId),
                        index,
                        LONG_POLL_WAIT,
                        VolumeGrant.GrantReply.class);
            } catch (Refusal refusal) {
                if (refusal.kind() == Refusal.Kind.CONFLICT) {
                    break;
                }
                throw new IOException("no scheduler grants the volumes: " + refusal.getMessage(), refusal);
            }
            index = reply.waitingFor().isEmpty() ? 0 : Math.max(1, reply.index());
            if (index > 0) {
                tell.accept("Waiting for " + reply.waitingFor());
            } else if (save(allocationId, reply.grants(), registrationsBefore)) {
                return reply.grants();
            }
        }
        return List.of();
    }

    /** False if the node has registered since it asked: it did not show these grants then, so they may be void. */
    private synchronized boolean save(String allocationId, List<VolumeGrant> grants, long registrationsBefore)
            throws IOException {
        if (registrations != registrationsBefore) {
            return false;
        }
        StoredGrants record = new StoredGrants(
                allocationId,
                grants.stream()
                        .map(it -> it.withVolume(it.volume().withSecrets(Map.of())))
                        .toList());
        if (!store.saveSetting(SETTING + allocationId, record)) {
            throw new IOException("the node cannot write to its data directory");
        }
        stored.put(allocationId, record);
        return true;
    }

    private boolean tryRelease(String allocationId) throws InterruptedException {
        List<VolumeGrant> grants = stored.getOrDefault(allocationId, new StoredGrants(allocationId, List.of()))
                .grants();
        try {
            for (VolumeGrant grant : grants) {
                unmount(grant);
            }
            long registrationsBefore = registrations();
            if (store.featureVersion() >= 2) {
                scheduler.post("volumes/release", new VolumeGrant.GrantRequest(allocationId), Reports.Reply.class);
            }
            return forget(allocationId, grants, registrationsBefore);
        } catch (IOException e) {
            log.warn("Cannot unmount a volume of allocation {} yet: {}", allocationId, e.getMessage());
        } catch (Refusal refusal) {
            log.debug("Cannot release the volumes of allocation {} yet: {}", allocationId, refusal.getMessage());
        }
        return false;
    }

    /** False if a registration came in between, which may have put the claims back. */
    private synchronized boolean forget(String allocationId, List<VolumeGrant> grants, long registrationsBefore) {
        if (registrations != registrationsBefore
                || (!grants.isEmpty() && !store.deleteSetting(SETTING + allocationId))) {
            return false;
        }
        stored.remove(allocationId);
        grants.forEach(unmounted::remove);
        releasing.remove(allocationId);
        return true;
    }

    private void unmount(VolumeGrant grant) throws IOException, InterruptedException {
        ReentrantLock lock = lock(grant);
        try {
            if (!unmounted.contains(grant)) {
                boolean last = stored.values().stream()
                        .flatMap(it -> it.grants().stream())
                        .noneMatch(other ->
                                other.volume().key().equals(grant.volume().key())
                                        && !other.equals(grant)
                                        && !unmounted.contains(other));
                mounterOf(grant).unmount(grant, last);
                unmounted.add(grant);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Asks in a process of its own. Were a driver the first to touch a hung mount, other tasks would queue behind it. */
    private static boolean answers(Collection<MountedVolume> volumes) throws IOException {
        for (MountedVolume volume : volumes) {
            if ((volume.mountPoint() && MountTable.within(volume.path()).isEmpty())
                    || !ShareMounter.answers(volume.path())) {
                return false;
            }
        }
        return true;
    }

    private synchronized long registrations() {
        return registrations;
    }

    private ReentrantLock lock(VolumeGrant grant) throws InterruptedException {
        ReentrantLock lock = locksByVolume.computeIfAbsent(grant.volume().key(), _ -> new ReentrantLock());
        lock.lockInterruptibly();
        return lock;
    }

    private VolumeMounter mounterOf(VolumeGrant grant) {
        return requireNonNull(mounters.get(grant.volume().type()));
    }
}
