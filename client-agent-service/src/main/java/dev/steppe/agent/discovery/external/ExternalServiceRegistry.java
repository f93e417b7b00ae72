package dev.steppe.agent.discovery.external;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.check.HealthCheckProbeResult;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.Reports;
import dev.steppe.model.version.FeatureVersions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * The external services and checks of this agent. A registration is in the agent's store before it is acknowledged, so it
 * outlasts the agent and needs no scheduler.
 */
@Component
public final class ExternalServiceRegistry implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(ExternalServiceRegistry.class);
    private static final String SETTING = "external-services";
    private static final int MAX_STORED_BYTES = 4 * 1024 * 1024;

    /** A report that changes only a check's output is sent at once no more often than this, since each is a commit. */
    private static final Duration OUTPUT_INTERVAL = Duration.ofSeconds(10);

    private final AgentStore store;
    private final NodeSchedulerClient scheduler;
    private final LocalCatalog catalog;
    private final CatalogWatcher watcher;
    private final String nodeId;
    private final ExternalServiceSender sender = new ExternalServiceSender(this::send);
    private final Map<String, ExternalCheckLoop> loops = new TreeMap<>();
    private Map<String, ExternalService> services = Map.of();
    private Instant nextOutput = Instant.EPOCH;
    private boolean statusUnsaved;
    private boolean used;
    private volatile boolean running;

    /** Both by ID. The services' own lists of checks are empty. */
    public record Registrations(Map<String, ExternalService> services, Map<String, ExternalCheck> checks) {
        public void removeService(String id) {
            services.remove(id);
            checks.values().removeIf(check -> check.serviceId().equals(id));
        }

        private Map<String, List<CheckStatus>> statesByService() {
            return checks.values().stream()
                    .collect(Collectors.groupingBy(
                            ExternalCheck::serviceId, Collectors.mapping(ExternalCheck::state, Collectors.toList())));
        }
    }

    ExternalServiceRegistry(
            AgentStore store, NodeSchedulerClient scheduler, LocalCatalog catalog, CatalogWatcher watcher) {
        this.store = store;
        this.scheduler = scheduler;
        this.catalog = catalog;
        this.watcher = watcher;
        this.nodeId = store.identity().id();
        store.setting(SETTING, Registrations.class).ifPresent(saved -> {
            used = true;
            services = saved.services();
            saved.checks().forEach((id, check) -> loops.put(id, new ExternalCheckLoop(check, this)));
        });
        catalog.onRestore(this::resend);
    }

    /** A copy, which the caller may change. */
    public synchronized Registrations registrations() {
        Map<String, ExternalCheck> checks = new TreeMap<>();
        loops.forEach((id, loop) -> checks.put(id, loop.current()));
        return new Registrations(new TreeMap<>(services), checks);
    }

    /** Applies an edit of the registrations, whole or not at all. A check that it leaves equal runs on undisturbed. */
    public synchronized void change(Consumer<Registrations> edit) {
        Registrations before = registrations();
        Registrations after = registrations();
        edit.accept(after);
        if (after.equals(before)) {
            return;
        }
        requireAllowed(after);
        if (!store.saveSetting(SETTING, after)) {
            throw Refusal.unavailable("the node cannot write to its data directory; see the agent's log");
        }
        used = true;
        services = after.services();
        before.checks().forEach((id, check) -> {
            if (!check.equals(after.checks().get(id))) {
                requireNonNull(loops.remove(id)).stop();
            }
        });
        after.checks().forEach((id, check) -> {
            if (!loops.containsKey(id)) {
                ExternalCheckLoop loop = new ExternalCheckLoop(check, this);
                loops.put(id, loop);
                loop.start();
            }
        });
        before.services().keySet().stream()
                .filter(id -> !services.containsKey(id))
                .forEach(id -> setOut(id, true));
        publish();
    }

    /** The name of the service that a TTL check is of, or the empty string if it is of the node. */
    public synchronized String serviceOfTtl(String checkId) {
        ExternalService service = services.get(ttl(checkId).current().serviceId());
        return service == null ? "" : service.name();
    }

    /** What a TTL check's service says of itself. */
    public synchronized void report(String checkId, ServiceHealth status, String output) {
        ExternalCheckLoop loop = ttl(checkId);
        CheckStatus before = loop.current().state();
        loop.renew();
        if (!update(loop, status, output)
                && !before.equals(loop.current().state())
                && Instant.now().isAfter(nextOutput)) {
            nextOutput = Instant.now().plus(OUTPUT_INTERVAL);
            sender.changed();
        }
    }

    /** Starts a TTL anew, and leaves the check's status alone. */
    public synchronized void postpone(String checkId) {
        ttl(checkId).renew();
    }

    /** Returns once the catalogue and this agent's copy show every change so far, or soon if the schedulers are away. */
    public void awaitPublished() {
        try {
            watcher.awaitIndex(sender.awaitSent());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void start() {
        running = true;
        if (used) {
            List.copyOf(loops.values()).forEach(ExternalCheckLoop::start);
            publish();
        }
    }

    /** Before the web server, whose requests start checks of their own. */
    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public synchronized void stop() {
        running = false;
        loops.values().forEach(ExternalCheckLoop::stop);
        sender.stop();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    synchronized void probed(ExternalCheckLoop loop, HealthCheckProbeResult outcome) {
        CheckStatus before = loop.current().state();
        if (isCurrent(loop)
                && (outcome.health() != before.status() || before.output().isEmpty())) {
            update(loop, outcome.health(), outcome.summary());
            sender.changed();
        }
    }

    synchronized void expire(ExternalCheckLoop loop) {
        if (isCurrent(loop) && loop.hasExpired() && loop.current().state().status() != ServiceHealth.CRITICAL) {
            update(loop, ServiceHealth.CRITICAL, "TTL expired");
        }
    }

    /** Removes the service of a check that has been critical for too long. */
    synchronized void abandon(ExternalCheckLoop loop) {
        String id = loop.current().serviceId();
        if (isCurrent(loop) && !id.isEmpty()) {
            try {
                change(registered -> registered.removeService(id));
                log.info("Deregistered the service {}, whose check stayed critical", Problems.quote(id));
            } catch (Refusal e) {
                log.debug("Cannot deregister {} yet: {}", Problems.quote(id), e.getMessage());
            }
        }
    }

    private boolean isCurrent(ExternalCheckLoop loop) {
        return running && loop.equals(loops.get(loop.current().id()));
    }

    /** Returns whether the status has changed. */
    private boolean update(ExternalCheckLoop loop, ServiceHealth status, String output) {
        boolean changed = loop.current().state().status() != status;
        loop.set(status, output);
        if (changed) {
            statusUnsaved = true;
            publish();
        }
        return changed;
    }

    private void publish() {
        Map<String, List<CheckStatus>> states = registrations().statesByService();
        services.keySet()
                .forEach(id -> setOut(
                        id,
                        !CheckStatus.worstOf(states.getOrDefault(id, List.of())).takesTraffic()));
        sender.changed();
    }

    private void setOut(String serviceId, boolean out) {
        catalog.setOut(ExternalService.instanceId(nodeId, serviceId), out);
    }

    private synchronized void resend() {
        if (used) {
            sender.changed();
        }
    }

    private long send() {
        Registrations registered = savedRegistrations();
        Map<String, List<CheckStatus>> states = registered.statesByService();
        List<ExternalService> checked = registered.services().values().stream()
                .map(service -> service.withChecks(states.getOrDefault(service.id(), List.of())))
                .toList();
        ExternalService.OfAgent all = new ExternalService.OfAgent(checked, states.getOrDefault("", List.of()));
        return scheduler.post("external-services", all, Reports.Reply.class).index();
    }

    /** Statuses are stored too, so that a restart of the agent takes nothing out and lets nothing in. */
    private synchronized Registrations savedRegistrations() {
        Registrations registered = registrations();
        statusUnsaved = statusUnsaved && (store.isDiskFull() || !store.saveSetting(SETTING, registered));
        return registered;
    }

    private ExternalCheckLoop ttl(String checkId) {
        ExternalCheckLoop loop = loops.get(checkId);
        if (loop == null) {
            throw Refusal.notFound("check", checkId);
        }
        if (!loop.current().probe().type().equals(ExternalCheck.TTL)) {
            throw Refusal.invalid(
                    "the check " + Problems.quote(checkId) + " does not have associated TTL; the agent runs it");
        }
        return loop;
    }

    private void requireAllowed(Registrations registered) {
        if (store.featureVersion() < 2) {
            throw new Refusal(
                    ErrorCode.UPGRADE_REQUIRED,
                    new FeatureVersions.FeatureUse("", 2).refusal("an external service", store.featureVersion()));
        }
        if (registered.services().size() > ExternalService.MAX_PER_AGENT
                || Json.bytes(registered).length > MAX_STORED_BYTES) {
            throw Refusal.invalid(
                    "an agent can have at most %d external services, of %d MB with their checks; register more with another"
                            .formatted(ExternalService.MAX_PER_AGENT, MAX_STORED_BYTES >> 20));
        }
        registered.statesByService().forEach((serviceId, states) -> {
            ExternalService.requireFew(states);
            if (!serviceId.isEmpty() && !registered.services().containsKey(serviceId)) {
                throw Refusal.notFound("external service", serviceId);
            }
        });
    }
}
