package dev.steppe.agent.consul.external;

import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Service;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Advertisements.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a real Consul agent's services equal to this node's Consul services. Each round compares the two, so it mends what
 * a restart of either side has lost or left behind. Steppe runs the checks, and reports them as TTL checks.
 */
final class ConsulServiceRegistrar implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ConsulServiceRegistrar.class);

    /** Names the agent that made a registration. Nomad's agent removes those with its own ID prefix, so that differs too. */
    private static final String NODE_META = "steppe-node";

    private static final String ID_PREFIX = "_steppe-task-";

    private static final Duration INTERVAL = Duration.ofSeconds(3);
    private static final Duration MAX_WAIT = Duration.ofSeconds(5);

    private static final Duration CHECK_REFRESH_INTERVAL = Duration.ofSeconds(20);

    /** After a restart, the time that adopted tasks have to offer their services again. */
    private static final Duration ADOPTION_GRACE = Duration.ofSeconds(15);

    private final ConsulClient consul;
    private final String nodeName;
    private final Thread thread = Thread.ofVirtual().name("consul-registrar").unstarted(this::syncForever);

    /** By the start of their IDs, which names an allocation and its task or group. Guarded by this. */
    private final Map<String, Offered> offers = new HashMap<>();

    /** The health with which Consul last took each service, by ID. */
    private final Map<String, ServiceHealth> taken = new ConcurrentHashMap<>();

    private long changes;
    private long synced;
    private boolean failing;

    // Only the thread uses these.
    private final Map<String, String> refusals = new HashMap<>();
    private final Instant graceEnd = Instant.now().plus(ADOPTION_GRACE);
    private Instant nextRefresh = Instant.EPOCH;

    private record Offered(Map<String, Entry> byId, Consumer<String> warn, Runnable arrived) {}

    ConsulServiceRegistrar(ConsulClient consul, String nodeName) {
        this.consul = consul;
        this.nodeName = nodeName;
        thread.start();
    }

    synchronized void offer(Advertisements.Offer offer, Consumer<String> warn, Runnable arrived) {
        Map<String, Entry> byId = byId(offer);
        Offered before = offers.put(ownerOf(offer), new Offered(byId, warn, arrived));
        if (!byId.equals(before == null ? Map.of() : before.byId())) {
            changes++;
            notifyAll();
        }
    }

    boolean holds(Advertisements.Offer offer) {
        return byId(offer).entrySet().stream()
                .allMatch(service -> service.getValue().health() == taken.get(service.getKey()));
    }

    /** Waits until Consul has all that was offered. Returns early if it is down, so that no stop is held up. */
    synchronized void awaitSent() throws InterruptedException {
        long wanted = changes;
        Instant deadline = Instant.now().plus(MAX_WAIT);
        while (!failing && synced < wanted && Instant.now().isBefore(deadline)) {
            TimeUnit.MILLISECONDS.timedWait(
                    this, Math.max(1, Instant.now().until(deadline).toMillis()));
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }

    private void syncForever() {
        try {
            while (true) {
                long round;
                Map<String, Offered> wanted;
                synchronized (this) {
                    round = changes;
                    wanted = Map.copyOf(offers);
                    if (Instant.now().isAfter(graceEnd)) {
                        offers.values().removeIf(offered -> offered.byId().isEmpty());
                    }
                }
                String failure = null;
                try {
                    sync(wanted);
                } catch (RuntimeException e) {
                    failure = e instanceof Refusal ? e.getMessage() : e.toString();
                }
                finish(round, failure);
            }
        } catch (InterruptedException _) {
            // Closed. The registrations stay, as the tasks do.
        }
    }

    private synchronized void finish(long round, @Nullable String failure) throws InterruptedException {
        if (failure != null && !failing) {
            log.warn("Services are not kept up to date in Consul for now: {}", failure);
        } else if (failure == null && failing) {
            log.info("Services are kept up to date in Consul again");
        }
        failing = failure != null;
        synced = round;
        notifyAll();
        if (changes == round) {
            TimeUnit.MILLISECONDS.timedWait(this, INTERVAL.toMillis());
        }
    }

    private void sync(Map<String, Offered> wanted) throws InterruptedException {
        JsonNode services = consul.get("agent/services", Duration.ZERO).json();
        JsonNode checks = consul.get("agent/checks", Duration.ZERO).json();
        Set<String> ids = wanted.values().stream()
                .flatMap(offered -> offered.byId().keySet().stream())
                .collect(Collectors.toSet());
        taken.keySet().retainAll(ids);
        refusals.keySet().removeIf(id -> !ids.contains(id) && !services.has(id));
        for (String id : services.propertyNames()) {
            boolean ours = id.startsWith(ID_PREFIX)
                    && services.path(id)
                            .path("Meta")
                            .path(NODE_META)
                            .asString("")
                            .equals(nodeName);
            if (ours
                    && !ids.contains(id)
                    && (wanted.containsKey(ownerOf(id)) || Instant.now().isAfter(graceEnd))) {
                write(id, "agent/service/deregister/" + InternalHttpRequest.segment(id), Map.of(), log::warn);
            }
        }
        Map<String, Long> checkCounts = checks.valueStream()
                .map(check -> check.path("CheckID").asString(""))
                .filter(id -> id.startsWith(ID_PREFIX))
                .collect(Collectors.groupingBy(ConsulServiceRegistrar::ownerOf, Collectors.counting()));
        boolean refresh = Instant.now().isAfter(nextRefresh);
        for (Offered offered : wanted.values()) {
            for (Map.Entry<String, Entry> service : offered.byId().entrySet()) {
                String id = service.getKey();
                ConsulRegistration registration =
                        new ConsulRegistration(id, service.getValue(), Map.of(NODE_META, nodeName), checks);
                boolean isTaken = registration.isRegisteredAs(services.path(id), checkCounts.getOrDefault(id + "-", 0L))
                        ? updateChecks(id, registration, refresh ? Json.object() : checks, offered.warn())
                        : write(
                                id,
                                "agent/service/register?replace-existing-checks=true",
                                registration.body(),
                                offered.warn());
                ServiceHealth health = service.getValue().health();
                if (isTaken && taken.put(id, health) != health) {
                    offered.arrived().run();
                }
            }
        }
        if (refresh) {
            nextRefresh = Instant.now().plus(CHECK_REFRESH_INTERVAL);
        }
    }

    /** Reports each check whose status is not the one in {@code known}, and returns whether Consul took them all. */
    private boolean updateChecks(String id, ConsulRegistration registration, JsonNode known, Consumer<String> warn)
            throws InterruptedException {
        boolean all = true;
        for (ConsulRegistration.TtlCheck check : registration.checks()) {
            if (!check.status()
                    .equals(known.path(check.checkId()).path("Status").asString(""))) {
                all &= write(id, "agent/check/update/" + check.checkId(), check.update(), warn);
            }
        }
        return all;
    }

    /** A service that Consul refuses is reported once, and holds up no other. */
    private boolean write(String id, String target, Object body, Consumer<String> warn) throws InterruptedException {
        try {
            consul.put(target, body);
            refusals.remove(id);
            return true;
        } catch (Refusal e) {
            if (e.kind() == Refusal.Kind.DEPENDENCY_FAILED) {
                throw e;
            }
            if (!e.getMessage().equals(refusals.put(id, e.getMessage()))) {
                warn.accept("A service is not up to date in Consul: " + e.getMessage());
            }
            return false;
        }
    }

    private static Map<String, Entry> byId(Advertisements.Offer offer) {
        Map<String, Entry> byId = new HashMap<>();
        offer.entries().stream()
                .filter(entry -> entry.provider() == Service.Provider.CONSUL)
                .forEach(entry -> byId.put(ownerOf(offer) + digest(entry.name() + "/" + entry.portLabel()), entry));
        return byId;
    }

    private static String ownerOf(Advertisements.Offer offer) {
        return ID_PREFIX + offer.allocationId() + "-" + digest(offer.task()) + "-";
    }

    /** An ID without its last part: a service's owner, or a check's service. */
    private static String ownerOf(String id) {
        return id.substring(0, id.lastIndexOf('-') + 1);
    }

    private static String digest(String text) {
        return DigestUtils.sha256Hex(text).substring(0, 12);
    }
}
