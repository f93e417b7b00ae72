package dev.steppe.agent.testing;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.CatalogUpdate;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Reports;
import dev.steppe.model.variable.Variable;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The scheduler's variables and catalogue, for a {@link FakeScheduler}. */
public final class FakeCatalog {
    private final Map<String, Variable> variables = new TreeMap<>();
    private final Map<String, KeyValuePair> keys = new TreeMap<>();
    private final List<ServiceInstance> instances = new ArrayList<>();
    private final Map<String, List<Advertisements.Entry>> offered = new ConcurrentHashMap<>();
    private final Map<String, CatalogNode> nodes = new TreeMap<>();
    private volatile ExternalService.OfAgent external = new ExternalService.OfAgent(List.of(), List.of());
    private String incarnation = "first";
    private long index = 1;
    private volatile long answeredIndex;
    private volatile Consumer<Advertisements.Offer> listener = _ -> {};

    public synchronized void put(String path, Map<String, String> items) {
        variables.put(path, new Variable("default", path, 1, ++index, 0, 0, items));
        notifyAll();
    }

    public synchronized void putKey(String key, String value) {
        String encoded = Base64.getEncoder().encodeToString(value.getBytes(StandardCharsets.UTF_8));
        keys.put(key, new KeyValuePair(0, key, BigInteger.ZERO, encoded, "", 1, ++index));
        notifyAll();
    }

    public synchronized void add(String name, int port, ServiceHealth health, String... tags) {
        instances.add(new ServiceInstance(
                name + port,
                name,
                "default",
                "job",
                "alloc",
                "",
                "id",
                "node-1",
                "dc1",
                "127.0.0.1",
                port,
                List.of(tags),
                Map.of("zone", "a"),
                health,
                1,
                ++index));
        notifyAll();
    }

    /** Adds a node and instances, or replaces those with the same IDs. */
    public synchronized void put(CatalogNode node, ServiceInstance... on) {
        nodes.put(node.id(), node);
        for (ServiceInstance instance : on) {
            instances.removeIf(old -> old.id().equals(instance.id()));
            instances.add(instance);
        }
        touch();
    }

    /** What the agent last said is registered with it. */
    public ExternalService.OfAgent external() {
        return external;
    }

    /** What the group, for an empty name, or the task offers now. */
    public List<Advertisements.Entry> offered(String allocationId, String task) {
        return offered.getOrDefault(allocationId + task, List.of());
    }

    /** Is told of each offer before the agent gets its answer. */
    public void onOffer(Consumer<Advertisements.Offer> told) {
        listener = told;
    }

    /** Returns once an agent has rendered with all that there is now, and waits for more. */
    public void awaitWatcher() {
        answeredIndex = 0;
        long wanted = touch();
        FakeScheduler.until(() -> answeredIndex, seen -> seen >= wanted);
    }

    public synchronized Lookup.Answer answer(Lookup.Query query) {
        if (query.readsKeys()) {
            return Lookup.Answer.ofKeys(keys.values().stream()
                    .filter(it -> query.kind() == Lookup.Kind.KEY
                            ? it.key().equals(query.name())
                            : it.key().startsWith(query.name() + "/"))
                    .toList());
        }
        List<Variable> found = variables.values().stream()
                .filter(it -> (query.kind() == Lookup.Kind.VARIABLE || query.kind() == Lookup.Kind.KEY_VARIABLE)
                        ? it.path().equals(query.name())
                        : it.path().startsWith(query.name()))
                .toList();
        return new Lookup.Answer(
                found,
                instances.stream()
                        .filter(it -> it.serviceName().equals(query.name()))
                        .toList(),
                instances.stream()
                        .filter(_ -> query.kind() == Lookup.Kind.SERVICE_LIST)
                        .map(it -> new ServiceSummary(it.serviceName(), List.of()))
                        .distinct()
                        .toList());
    }

    Reports.Reply advertise(Advertisements advertisements) {
        for (Advertisements.Offer offer : advertisements.offers()) {
            listener.accept(offer);
            offered.put(offer.allocationId() + offer.task(), offer.entries());
        }
        return new Reports.Reply(1);
    }

    synchronized Lookup.Reply lookUp(Lookup lookup, String parameters) throws InterruptedException {
        long after = Long.parseLong(parameters.replaceAll(".*index=(\\d+).*", "$1"));
        long deadline = System.nanoTime()
                + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(parameters.replaceAll(".*wait=(\\d+).*", "$1")));
        answeredIndex = after <= index ? Math.max(answeredIndex, after) : answeredIndex;
        String asked = incarnation;
        while (index <= after && asked.equals(incarnation) && System.nanoTime() < deadline) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return new Lookup.Reply(
                index, lookup.queries().stream().map(this::answer).toList(), incarnation);
    }

    Reports.Reply sync(ExternalService.OfAgent registered) {
        external = registered;
        return new Reports.Reply(0);
    }

    synchronized CatalogUpdate copy(String parameters) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
        while (parameters.contains("incarnation=" + incarnation)
                && parameters.matches(".*index=" + index + "\\b.*")
                && System.nanoTime() < deadline) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return new CatalogUpdate(
                incarnation,
                index,
                true,
                List.copyOf(nodes.values()),
                List.copyOf(instances),
                List.of(),
                List.of(),
                nodes.size(),
                instances.size());
    }

    synchronized void startAgain(String newIncarnation) {
        incarnation = newIncarnation;
        index = 1;
        variables.clear();
        instances.clear();
        nodes.clear();
        external = new ExternalService.OfAgent(List.of(), List.of());
        offered.clear();
        notifyAll();
    }

    private synchronized long touch() {
        notifyAll();
        return ++index;
    }
}
