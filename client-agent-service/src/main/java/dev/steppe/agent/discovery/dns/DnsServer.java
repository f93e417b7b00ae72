package dev.steppe.agent.discovery.dns;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.agent.spi.driver.TaskResolver;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.job.Network;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Opens the agent's DNS port, and port 53 at each address at which tasks are told to ask. */
@Component
final class DnsServer implements TaskResolver, SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(DnsServer.class);
    private static final String SETTING = "task-resolvers";
    private static final Network.Dns UNSET = new Network.Dns(List.of(), List.of(), List.of());

    /** The most that the C library takes. With its timeout of 5 seconds, a look-up outlasts 20 without an agent. */
    private static final String ATTEMPTS = "attempts:5";

    /** The agents of {@code steppe dev} share a process, a catalogue and the containers' bridge, so one serves them all. */
    private static final Map<String, DnsServer> SERVED_BY = new HashMap<>();

    private final DnsSettings settings;
    private final AgentStore store;
    private final ObjectProvider<CatalogWatcher> watcher;
    private final DnsForwarder forwarder;
    private final Supplier<DnsResponder> authoritative;
    private final Supplier<DnsResponder> recursive;
    private final List<DnsListener> listeners = new CopyOnWriteArrayList<>();
    private final Set<String> inUse = new TreeSet<>();
    private final Set<String> warnedOf = new HashSet<>();
    private volatile boolean running;

    /** The addresses that tasks have been given, at which the next agent must listen too. */
    record Addresses(List<String> addresses) {}

    /** The watcher needs the drivers, which need this. */
    DnsServer(
            DnsSettings settings,
            AgentStore store,
            LocalCatalog catalog,
            LocalMesh mesh,
            ObjectProvider<CatalogWatcher> watcher,
            RealConsulSetting real) {
        this.settings = settings;
        this.store = store;
        this.watcher = watcher;
        this.forwarder = new DnsForwarder(settings.dnsRecursors());
        this.authoritative = SingletonSupplier.of(
                () -> new DnsResponder(new CatalogZones(catalog, mesh), forwarder, false, false))::obtain;
        this.recursive =
                SingletonSupplier.of(() -> new DnsResponder(
                        new CatalogZones(catalog, mesh), forwarder, true, real.consulAddress() != null))::obtain;
    }

    @Override
    public Network.@Nullable Dns choose(
            Assignment allocation, TaskEnvironment environment, Supplier<Optional<String>> hostAddress) {
        UnaryOperator<List<String>> interpolated =
                values -> values.stream().map(environment::interpolate).toList();
        Network.Dns ofJob = allocation.group().networks().stream()
                .findFirst()
                .map(Network::dns)
                .map(dns -> new Network.Dns(
                        interpolated.apply(dns.servers()),
                        interpolated.apply(dns.searches()),
                        interpolated.apply(dns.options())))
                .filter(dns -> !dns.equals(UNSET))
                .orElse(null);
        Network.Dns own = requireNonNullElse(ofJob, UNSET);
        // An agent of the first release would adopt the task and leave it without any DNS.
        if (!own.servers().isEmpty() || !settings.servesTasks() || store.featureVersion() < 2) {
            return ofJob;
        }
        Optional<String> server = hostAddress
                .get()
                .map(address -> address.startsWith("127.") ? ownLoopback() : address)
                .filter(this::serve);
        if (server.isEmpty()) {
            return ofJob;
        }
        Network.Dns host = ResolvConf.ofHost();
        Stream<String> options = own.options().isEmpty()
                ? host.options().stream().filter(option -> !option.matches("(attempts|timeout):.*"))
                : own.options().stream();
        // No server of the host's is listed as a spare: it would deny the catalogue's names, and nobody asks twice
        // then.
        return new Network.Dns(
                List.of(server.get()),
                own.searches().isEmpty() ? host.searches() : own.searches(),
                Stream.concat(Stream.of(ATTEMPTS), options).toList());
    }

    @Override
    public void start() {
        running = true;
        List<String> promised = store.setting(SETTING, Addresses.class)
                .map(Addresses::addresses)
                .orElse(List.of());
        // Tasks that already run cannot be given another resolver, so they are served even if new ones get none.
        if (!promised.isEmpty() && store.allocations(Object.class).isEmpty()) {
            promised = List.of();
        }
        if (settings.port() != 0 || settings.servesTasks() || !promised.isEmpty()) {
            watcher.getObject().start();
        }
        if (settings.port() != 0) {
            settings.dnsBind().forEach(this::openPort);
        }
        promised.forEach(this::serve);
    }

    /** Before tasks are adopted or started, and until they have been stopped. */
    @Override
    public int getPhase() {
        return 0;
    }

    @Override
    public void stop() {
        synchronized (SERVED_BY) {
            running = false;
            SERVED_BY.values().removeIf(this::equals);
            for (DnsListener listener : listeners) {
                try {
                    listener.close();
                } catch (IOException e) {
                    log.debug("Cannot close a DNS port: {}", e.getMessage());
                }
            }
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Each agent of a machine has an address of its own, which stays the same when it restarts. */
    private String ownLoopback() {
        int hash = store.identity().id().hashCode() & Integer.MAX_VALUE;
        return "127.86." + (hash / 254 % 254 + 1) + "." + (hash % 254 + 1);
    }

    private void openPort(String host) {
        try {
            InetSocketAddress address = new InetSocketAddress(InetAddress.getByName(host), settings.port());
            listeners.add(new DnsListener(address, authoritative, _ -> true, false));
            forwarder.neverAsk(address);
        } catch (IOException e) {
            String problem =
                    "cannot serve DNS at %s port %d (%s); choose another with --dns-port or --dns-bind, or 0 for none"
                            .formatted(host, settings.port(), e.getMessage());
            if (settings.dnsPort() != null) {
                stop();
                throw new StartupException(problem, e);
            }
            log.warn("This agent {}", problem);
        }
    }

    private boolean serve(String host) {
        synchronized (SERVED_BY) {
            try {
                if (running && !SERVED_BY.containsKey(host)) {
                    InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral(host), DnsForwarder.PORT);
                    listeners.add(new DnsListener(address, recursive, neighboursOf(address.getAddress()), true));
                    forwarder.neverAsk(address);
                    SERVED_BY.put(host, this);
                }
            } catch (IOException | IllegalArgumentException e) {
                if (warnedOf.add(host)) {
                    log.warn(
                            "Cannot serve DNS to tasks at {} port 53 ({}), so they keep their usual resolver and lack the catalogue's names",
                            host,
                            e.getMessage());
                }
                return false;
            }
            if (running && inUse.add(host)) {
                store.saveSetting(SETTING, new Addresses(List.copyOf(inUse)));
            }
            return running;
        }
    }

    /** Only the bridge's own subnet is served, since a machine takes packets for any of its addresses on any interface. */
    private static Predicate<InetAddress> neighboursOf(InetAddress own) throws IOException {
        if (own.isLoopbackAddress()) {
            return InetAddress::isLoopbackAddress;
        }
        int prefix = Stream.ofNullable(NetworkInterface.getByInetAddress(own))
                .flatMap(device -> device.getInterfaceAddresses().stream())
                .filter(address -> address.getAddress().equals(own) && own instanceof Inet4Address)
                .findFirst()
                .orElseThrow(() -> new IOException("it is no IPv4 address of this machine"))
                .getNetworkPrefixLength();
        ToLongFunction<InetAddress> subnet = address ->
                Integer.toUnsignedLong(ByteBuffer.wrap(address.getAddress()).getInt()) >> (32 - prefix);
        return client -> client instanceof Inet4Address && subnet.applyAsLong(client) == subnet.applyAsLong(own);
    }
}
