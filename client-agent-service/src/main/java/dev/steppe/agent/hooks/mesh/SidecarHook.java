package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TransparentProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one sidecar's files before it starts, and then keeps the running proxy in step with the catalogue, the
 * intentions and its certificate. While no agent runs, the proxy goes on with what it last had.
 */
final class SidecarHook implements TaskHook {
    private static final Logger log = LoggerFactory.getLogger(SidecarHook.class);
    private static final Duration TICK = Duration.ofSeconds(3);
    private static final Duration POLL = Duration.ofMillis(25);
    private static final Duration RELOAD_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

    private final TaskHookContext task;
    private final Sidecar sidecar;
    private final SidecarHookFactory node;
    private final SidecarFiles files;
    private final HaproxyAdminSocket proxy;
    private final RefusalReporter refusals;
    private final Semaphore changes = new Semaphore(0);
    private final ReentrantLock filesLock = new ReentrantLock();
    private final AtomicBoolean taskHasStarted = new AtomicBoolean();
    private volatile @Nullable SidecarCertificate certificate;
    private volatile List<Thread> threads = List.of();
    private volatile boolean draining;
    private volatile @Nullable Set<String> hostNames;

    /** All that the proxy is to run with. */
    private record Desired(SidecarRoutes routes, SidecarCertificate certificate, String digest) {}

    SidecarHook(TaskHookContext task, Sidecar sidecar, SidecarHookFactory node) {
        this.task = task;
        this.sidecar = sidecar;
        this.node = node;
        this.files = new SidecarFiles(task.directory().secrets());
        this.proxy = new HaproxyAdminSocket(task.directory().secrets().resolve(HaproxyConfig.SOCKET));
        this.refusals = new RefusalReporter(task, sidecar.service());
    }

    @Override
    public void adopted() {
        certificate = files.certificate().orElse(null);
    }

    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        try {
            GroupNetwork network =
                    task.network().orElseThrow(() -> new IOException("the group has no network of its own"));
            TransparentProxy transparent = sidecar.proxy().transparentProxy();
            if (transparent != null) {
                TransparentProxyRules.install(transparent, ports(), network);
            }
            hostNames = null;
            write(awaitDesired());
            Files.deleteIfExists(proxy.socket());
        } catch (IOException e) {
            throw TaskStartException.recoverable(
                    TaskStartException.SETUP, "cannot prepare the sidecar: " + e.getMessage());
        }
    }

    @Override
    public void afterStart() {
        draining = false;
        threads = List.of(
                Thread.ofVirtual().name("sidecar").start(this::follow),
                Thread.ofVirtual().name("sidecar-certificate").start(this::renew));
    }

    @Override
    public void beforeStop() {
        threads.forEach(Thread::interrupt);
    }

    @Override
    public void close() {
        beforeStop();
        node.forget(this);
    }

    GroupHookContext group() {
        return task.group();
    }

    /** @param services the names in the catalogue that have changed */
    void catalogChanged(Set<String> services) {
        if (sidecar.proxy().transparentProxy() != null
                || sidecar.proxy().upstreams().stream()
                        .anyMatch(it -> services.contains(Sidecar.catalogName(it.destination())))) {
            wake();
        }
    }

    /** The task may have a hosts file of its own, which lacks the virtual names. */
    void taskStarted() {
        if (sidecar.proxy().transparentProxy() != null) {
            taskHasStarted.set(true);
            wake();
        }
    }

    void wake() {
        changes.release();
    }

    boolean isListening() {
        try {
            return task.running().isPresent() && !proxy.info("description").isEmpty();
        } catch (IOException _) {
            return false;
        }
    }

    /** Turns new callers away, since they may not know yet that the instance has left, and lets short calls finish. */
    void drain() {
        draining = true;
        try {
            proxy.stopAccepting();
            for (Instant end = Instant.now().plus(DRAIN_TIMEOUT);
                    proxy.hasInboundConnections() && Instant.now().isBefore(end); ) {
                Thread.sleep(POLL);
            }
        } catch (IOException e) {
            log.debug("Cannot drain the sidecar of {}: {}", sidecar.service(), e.getMessage());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** A restart needs no scheduler, since the last certificate is used until it can be renewed. */
    private Desired awaitDesired() throws TaskStartException, InterruptedException {
        for (boolean told = false; ; ) {
            try {
                if (certificate == null) {
                    certificate = requestCertificate();
                    node.mesh().refresh();
                }
                Optional<Desired> desired = desired();
                if (desired.isPresent()) {
                    return desired.get();
                }
                Thread.sleep(POLL);
            } catch (Refusal e) {
                if (e.kind() == Refusal.Kind.CONFLICT) {
                    throw TaskStartException.fatal(
                            TaskStartException.SETUP, "the sidecar gets no certificate: " + e.getMessage());
                }
                if (!told) {
                    task.emitEvent("Task Setup", "Waiting for the sidecar's certificate: " + e.getMessage());
                    told = true;
                }
                NodeSchedulerClient.sleepBeforeRetry();
            }
        }
    }

    private SidecarCertificate requestCertificate() {
        return SidecarCertificate.request(node.scheduler(), group().assignment().id(), sidecar.service());
    }

    /** On a thread of its own, so that a scheduler that hangs holds up no other change. */
    private void renew() {
        try {
            for (boolean told = false; ; Thread.sleep(TICK)) {
                SidecarCertificate held = certificate;
                try {
                    if (held == null
                            || !held.renewAt().isAfter(Instant.now())
                            || node.mesh()
                                    .view()
                                    .filter(it -> !it.state().authority().equals(held.authority()))
                                    .isPresent()) {
                        certificate = requestCertificate();
                        told = false;
                        wake();
                    }
                } catch (Refusal e) {
                    if (!told && e.kind() == Refusal.Kind.CONFLICT) {
                        task.emitEvent("Certificate Renewal Failed", e.getMessage());
                        told = true;
                    }
                    log.debug("Cannot renew the certificate of {} yet: {}", sidecar.service(), e.getMessage());
                }
            }
        } catch (InterruptedException _) {
            // The task or the agent is stopping.
        }
    }

    private void follow() {
        Desired applied = null;
        boolean settled = false;
        String lastFailure = "";
        try {
            while (!isListening()) {
                Thread.sleep(POLL);
            }
            for (boolean changed = true; ; changed = changes.tryAcquire(TICK.toMillis(), TimeUnit.MILLISECONDS)) {
                changes.drainPermits();
                if (taskHasStarted.getAndSet(false)) {
                    hostNames = null;
                    settled = false;
                }
                try {
                    Desired desired = changed || !settled ? desired().orElse(null) : applied;
                    if (desired != null && !(settled && desired.equals(applied))) {
                        Desired before = applied;
                        applied = null;
                        settled = false;
                        settled = apply(desired, before);
                        applied = desired;
                    }
                    Optional<LocalMesh.MeshView> mesh = node.mesh().view();
                    if (mesh.isPresent()) {
                        refusals.report(proxy, mesh.get());
                    }
                } catch (IOException e) {
                    if (!Thread.currentThread().isInterrupted()
                            && task.running().isPresent()
                            && !e.toString().equals(lastFailure)) {
                        log.warn(
                                "Cannot update the sidecar of {} in allocation {}: {}",
                                sidecar.service(),
                                group().assignment().id(),
                                e.toString());
                    }
                    lastFailure = e.toString();
                }
            }
        } catch (InterruptedException _) {
            // The task or the agent is stopping.
        }
    }

    /** Returns false if something is left to do. {@code before} is null if what the proxy has is not known. */
    private boolean apply(Desired desired, @Nullable Desired before) throws IOException, InterruptedException {
        write(desired);
        if (!proxy.info("description").equals(desired.digest())) {
            if (!draining) { // a new worker would accept callers again
                reload(desired.digest());
            }
            return true;
        }
        if (before == null || !before.certificate().equals(desired.certificate())) {
            proxy.setCertificate(desired.certificate().pem());
        }
        if (before == null || !before.routes().callers().equals(desired.routes().callers())) {
            proxy.setCallers(desired.routes().callers());
        }
        return proxy.setServers(desired.routes());
    }

    /** The new worker takes over the listening sockets, and the old one stays until its connections have ended. */
    private void reload(String digest) throws IOException, InterruptedException {
        task.running().orElseThrow(() -> new IOException("it has ended")).signal("SIGUSR2");
        for (Instant end = Instant.now().plus(RELOAD_TIMEOUT); Instant.now().isBefore(end); Thread.sleep(POLL)) {
            if (proxy.info("description").equals(digest)) {
                return;
            }
        }
        throw new IOException("it did not take its new configuration; see the task's log");
    }

    private Optional<Desired> desired() {
        SidecarCertificate held = certificate;
        LocalCatalog catalog = node.catalog();
        if (held == null || !catalog.isLoaded()) {
            return Optional.empty();
        }
        return node.mesh().view().map(mesh -> {
            SidecarRoutes routes = SidecarRoutes.of(
                    sidecar,
                    group().assignment().id(),
                    mesh,
                    service -> catalog.instances(Sidecar.catalogName(service)).stream()
                            .filter(catalog::takesTraffic));
            return new Desired(routes, held, config().digest(routes, held.authority()));
        });
    }

    private void write(Desired desired) throws IOException {
        filesLock.lock();
        try {
            files.write(config().text(desired.routes(), desired.digest()), desired.routes(), desired.certificate());
            writeHostNames(VirtualHostNames.linesOf(desired.routes()));
        } finally {
            filesLock.unlock();
        }
    }

    /** DNS knows these names too, so a failure holds nothing up. */
    private void writeHostNames(Set<String> lines) {
        GroupNetwork network = task.network().orElse(null);
        if (network == null || sidecar.proxy().transparentProxy() == null || lines.equals(hostNames)) {
            return;
        }
        try {
            VirtualHostNames.write(VirtualHostNames.ofSandboxes(network), lines);
            for (Path file : node.holder().hostsFiles(group())) {
                VirtualHostNames.write(file, lines);
            }
            hostNames = lines;
        } catch (IOException e) {
            log.warn(
                    "Cannot write the virtual names of allocation {}: {}",
                    group().assignment().id(),
                    e.toString());
        }
    }

    private HaproxyConfig config() {
        boolean ipv6 = task.network()
                .filter(network -> !network.ipv6Address().isEmpty())
                .isPresent();
        return new HaproxyConfig(sidecar, ports(), task.task().resources().memoryMb(), ipv6);
    }

    private SidecarPorts ports() {
        return new SidecarPorts(sidecar, group().assignment());
    }
}
