package dev.steppe.agent.hooks.service;

import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.agent.spi.hook.CatalogMirror;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Service;
import dev.steppe.model.protocol.Advertisements.Entry;
import dev.steppe.model.protocol.Advertisements.Offer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The services of one group or task. They are in the catalogue, and their checks run, between {@link #register} and
 * {@link #deregister}. The read methods take no lock, since the allocation may call them while it holds its own.
 */
final class ServiceRegistrationsAndChecks {
    private final ServiceOwningGroupOrTask owner;
    private final ServiceRegistrationSender sender;
    private final LocalCatalog catalog;
    private final CatalogMirror external;
    private final Map<String, ServiceHealth> taskHealth = new ConcurrentHashMap<>();
    private final ReentrantLock updateLock = new ReentrantLock();
    private volatile Map<ResolvedHealthCheck, HealthCheckLoop> checks = Map.of();
    private volatile boolean registered;
    private List<RegisteredService> services = List.of();
    private volatile Offer offer;

    /** @param neededTasks empty unless the entry is a sidecar's */
    private record RegisteredService(Entry entry, List<HealthCheckLoop> checks, List<String> neededTasks) {
        Entry withHealth(Map<String, ServiceHealth> tasks) {
            List<CheckStatus> states =
                    new ArrayList<>(checks.stream().map(HealthCheckLoop::status).toList());
            if (!neededTasks.isEmpty()) {
                states.add(SidecarEntry.checkOf(neededTasks, tasks));
            }
            return entry.withChecks(states).withHealth(CheckStatus.worstOf(states));
        }
    }

    ServiceRegistrationsAndChecks(
            ServiceOwningGroupOrTask owner,
            ServiceRegistrationSender sender,
            LocalCatalog catalog,
            CatalogMirror external) {
        this.external = external;
        this.catalog = catalog;
        this.owner = owner;
        this.sender = sender;
        this.offer = new Offer(owner.group().assignment().id(), owner.taskName(), List.of());
    }

    void register() {
        updateLocked(() -> {
            registered = true;
            reconcile();
        });
    }

    /** Applies an in-place update. It sends every service again, because the update may follow a disconnection. */
    void refresh() {
        updateLocked(() -> {
            if (registered) {
                reconcile();
            }
        });
    }

    /** Returns once the catalogue has dropped the services. */
    void deregister() {
        updateLocked(() -> {
            stopChecks();
            replaceServices(List.of());
        });
        try {
            sender.awaitSent(lastOffer());
            external.awaitSent();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** Stops the checks, and leaves the catalogue as it is. */
    void stopChecks() {
        updateLocked(() -> {
            registered = false;
            checks.values().forEach(HealthCheckLoop::stop);
            checks = Map.of();
        });
    }

    /** Tells a group's services that one of its tasks has started, or is about to stop. */
    synchronized void setTaskRunning(String task, boolean running) {
        taskHealth.put(task, running ? ServiceHealth.PASSING : ServiceHealth.CRITICAL);
        if (services.stream().anyMatch(service -> service.neededTasks().contains(task))) {
            publish();
        }
    }

    boolean isRegistered() {
        return registered;
    }

    /** Beside a real Consul, a service that is not there yet gets no traffic, so it cannot take over from another. */
    boolean checksPass() {
        return checks.values().stream().allMatch(HealthCheckLoop::isHealthyForDeployment) && external.holds(offer);
    }

    Stream<HealthCheckLoop.CheckResultView> results() {
        return checks.values().stream().map(HealthCheckLoop::result);
    }

    private void updateLocked(Runnable change) {
        updateLock.lock();
        try {
            change.run();
        } finally {
            updateLock.unlock();
        }
        owner.group().healthChanged();
    }

    private void reconcile() {
        Map<ResolvedHealthCheck, HealthCheckLoop> before = checks;
        Map<ResolvedHealthCheck, HealthCheckLoop> after = new LinkedHashMap<>();
        List<RegisteredService> desired = new ArrayList<>();
        for (Service service : owner.services()) {
            if (owner.lacksAddressFor(service)) {
                continue;
            }
            TaskEnvironment environment = owner.environment();
            List<HealthCheckLoop> own = IntStream.range(0, service.checks().size())
                    .mapToObj(position -> ResolvedHealthCheck.of(owner, environment, service, position))
                    .map(resolved -> after.computeIfAbsent(
                            resolved,
                            _ -> before.containsKey(resolved)
                                    ? before.get(resolved)
                                    : new HealthCheckLoop(resolved, owner, this::healthChanged)))
                    .toList();
            Entry entry = entry(service, environment);
            desired.add(new RegisteredService(entry, own, List.of()));
            SidecarEntry.of(owner, service, entry)
                    .ifPresent(sidecar -> desired.add(new RegisteredService(
                            sidecar, own, SidecarEntry.neededTasks(owner.group().assignment(), service))));
        }
        before.entrySet().stream()
                .filter(check -> !after.containsKey(check.getKey()))
                .forEach(check -> check.getValue().stop());
        checks = after;
        replaceServices(desired);
    }

    private Entry entry(Service service, TaskEnvironment environment) {
        boolean canary = owner.group().assignment().canary();
        String label = environment.interpolate(service.portLabel());
        ServiceAddress endpoint = owner.resolveAddress(service.addressMode(), label);
        List<String> tags = canary && !service.canaryTags().isEmpty() ? service.canaryTags() : service.tags();
        Map<String, String> meta =
                new TreeMap<>(canary && !service.canaryMeta().isEmpty() ? service.canaryMeta() : service.meta());
        meta.replaceAll((_, value) -> environment.interpolate(value));
        return new Entry(
                environment.interpolate(service.name()),
                label,
                service.address().isEmpty() ? endpoint.host() : environment.interpolate(service.address()),
                endpoint.port(),
                tags.stream().map(environment::interpolate).toList(),
                meta,
                ServiceHealth.PENDING,
                service.provider(),
                List.of());
    }

    private void healthChanged() {
        republish();
        owner.group().healthChanged();
    }

    private synchronized void replaceServices(List<RegisteredService> desired) {
        boolean offersNothing = services.isEmpty() && desired.isEmpty();
        services = desired;
        if (!offersNothing || !owner.services().isEmpty()) {
            publish();
        }
    }

    private synchronized void republish() {
        if (!services.isEmpty()) {
            publish();
        }
    }

    private void publish() {
        Offer before = offer;
        offer = new Offer(
                offer.allocationId(),
                offer.task(),
                services.stream().map(service -> service.withHealth(taskHealth)).toList());
        external.offer(
                offer,
                problem -> owner.tasks(owner.taskName()).forEach(task -> task.emitEvent("Consul", problem)),
                owner.group()::healthChanged);
        Map<String, Boolean> out = new HashMap<>();
        before.entries().forEach(entry -> out.put(idOf(entry), true));
        offer.entries().forEach(entry -> out.put(idOf(entry), entry.health() == ServiceHealth.CRITICAL));
        out.forEach(catalog::setOut);
        sender.enqueue(offer);
    }

    private String idOf(Entry entry) {
        return entry.instanceId(
                offer.allocationId(), owner.group().assignment().group().name(), offer.task());
    }

    private synchronized Offer lastOffer() {
        return offer;
    }
}
