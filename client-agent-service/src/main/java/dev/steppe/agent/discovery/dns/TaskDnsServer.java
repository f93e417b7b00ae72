package dev.steppe.agent.discovery.dns;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.agent.spi.driver.TaskResolver;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Network;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.catalina.util.NetMask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/**
 * Opens port 53 at each address at which tasks are told to ask. A task gets this resolver only where that takes nothing from
 * it or from the machine, and otherwise keeps the one that it would have had.
 */
@Component
final class TaskDnsServer implements TaskResolver, SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(TaskDnsServer.class);
    private static final String SETTING = "task-resolvers";
    private static final Network.Dns UNSET = new Network.Dns(List.of(), List.of(), List.of());
    private static final Path DOCKER_CONFIG = Path.of("/etc/docker/daemon.json");
    /** The most that the C library takes. With its timeout of 5 seconds, a look-up outlasts 20 without an agent. */
    private static final String ATTEMPTS = "attempts:5";
    /** How long port 53 is left to a server that had it, which may be restarting, or slower to boot than this agent. */
    private static final Duration LEFT_TO_OTHERS = Duration.ofMinutes(10);

    private static final Duration FIREWALL_RECHECK = Duration.ofMinutes(5);
    /** The agents of {@code steppe dev} share a process and the containers' bridge, so one serves them all. Also the lock. */
    private static final Map<String, Served> SERVED = new HashMap<>();

    private final DnsSettings settings;
    private final AgentStore store;
    private final AgentDataDirectory directory;
    private final LocalCatalog catalog;
    private final LocalMesh mesh;
    private final ObjectProvider<CatalogWatcher> watcher;
    private final boolean besideConsul;
    private final Set<String> inUse = new TreeSet<>();
    private final Set<String> warnedOf = new HashSet<>();
    private final Map<String, Instant> blockedUntil = new HashMap<>();
    private @Nullable Instant yieldsUntil;
    private volatile boolean running;

    /**
     * @param addresses those that tasks have been given, at which the next agent must listen too
     * @param yields whether another server wants port 53 of every address
     */
    record Saved(List<String> addresses, boolean yields) {}

    private record Served(TaskDnsServer by, DnsListener listener, DnsPortKeeper keeper) {}

    /** The watcher needs the drivers, which need this. */
    TaskDnsServer(
            DnsSettings settings,
            AgentStore store,
            AgentDataDirectory directory,
            LocalCatalog catalog,
            LocalMesh mesh,
            ObjectProvider<CatalogWatcher> watcher,
            RealConsulSetting real) {
        this.settings = settings;
        this.store = store;
        this.directory = directory;
        this.catalog = catalog;
        this.mesh = mesh;
        this.watcher = watcher;
        this.besideConsul = real.consulAddress() != null;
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
        // A port that is published from a bridge is at the node's own address, and so in nobody's way.
        if (allocation.grant().ports().stream().anyMatch(port -> port.value() == DnsForwarder.PORT)
                && hostAddress.get().filter(address -> !isLoopback(address)).isEmpty()) {
            yieldPort();
        }
        // An agent of the first release would adopt the task and leave it without any DNS.
        if (!own.servers().isEmpty() || !settings.servesTasks() || store.featureVersion() < 2) {
            return ofJob;
        }
        Optional<String> server = hostAddress
                .get()
                .map(address -> isLoopback(address) ? ownLoopback() : address)
                .filter(this::offer);
        if (server.isEmpty()) {
            return ofJob;
        }
        Network.Dns host = ResolvConf.ofHost();
        Stream<String> options = own.options().isEmpty()
                ? host.options().stream().filter(option -> !option.matches("(attempts|timeout):.*"))
                : own.options().stream();
        // No server of the host's is listed as a spare: it would deny the catalogue's names, and nobody asks twice.
        return new Network.Dns(
                List.of(server.get()),
                own.searches().isEmpty() ? host.searches() : own.searches(),
                Stream.concat(Stream.of(ATTEMPTS), options).toList());
    }

    @Override
    public void start() {
        synchronized (SERVED) {
            running = true;
            Saved saved = store.setting(SETTING, Saved.class).orElse(new Saved(List.of(), false));
            // Tasks that already run cannot be given another resolver, so they are served even if new ones get none.
            if (hasTasks()) {
                inUse.addAll(saved.addresses());
            } else {
                saved.addresses().forEach(this::dismissKeeper);
            }
            if (settings.servesTasks() || !inUse.isEmpty()) {
                watcher.getObject().start();
                if (saved.yields() || isPortTakenEverywhere()) {
                    yieldPort();
                }
            }
            for (String host : inUse) {
                try {
                    open(host);
                } catch (IOException e) {
                    log.warn("Cannot serve DNS to running tasks at {} port 53: {}", host, e.getMessage());
                }
            }
        }
    }

    /** Before tasks are adopted or started, and until they have been stopped. */
    @Override
    public int getPhase() {
        return 0;
    }

    @Override
    public void stop() {
        synchronized (SERVED) {
            running = false;
            if (!inUse.isEmpty() && !hasTasks()) {
                inUse.forEach(this::dismissKeeper);
            }
            Map.copyOf(SERVED).forEach((host, served) -> {
                if (served.by().equals(this)) {
                    close(host);
                }
            });
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Whether a new task can be told to ask at this address. */
    private boolean offer(String host) {
        synchronized (SERVED) {
            try {
                if (!running) {
                    return false;
                }
                requireUnwanted();
                if (!SERVED.containsKey(host)) {
                    requireReachable(host);
                } else if (SERVED.get(host).listener().isShared()) {
                    close(host);
                }
                open(host);
                if (inUse.add(host)) {
                    save();
                }
                return true;
            } catch (IOException | IllegalArgumentException e) {
                if (warnedOf.add(host)) {
                    log.warn(
                            "Cannot serve DNS to tasks at {} port 53 ({}), so they keep their usual resolver and lack the catalogue's names",
                            host,
                            e.getMessage());
                }
                return false;
            }
        }
    }

    private void requireUnwanted() throws IOException {
        if (isPortTakenEverywhere()) {
            yieldPort();
        } else if (yieldsUntil != null && Instant.now().isAfter(yieldsUntil)) {
            yieldsUntil = null;
            save();
        }
        if (yieldsUntil != null) {
            throw new IOException("it is left to another DNS server of this machine");
        }
    }

    private void requireReachable(String host) throws IOException {
        InetSocketAddress address = addressOf(host);
        NetworkInterface bridge = NetworkInterface.getByInetAddress(address.getAddress());
        if (bridge == null || isLoopback(host)) {
            return;
        }
        if (Instant.now().isAfter(blockedUntil.getOrDefault(host, Instant.MIN))) {
            if (!BridgeFirewallProbe.isBlocked(address, bridge)) {
                return;
            }
            blockedUntil.put(host, Instant.now().plus(FIREWALL_RECHECK));
        }
        throw new IOException("a firewall blocks it; allow that port for what comes in on " + bridge.getName());
    }

    /** Lets another server bind port 53 of every address, while the tasks that ask here still get answers over UDP. */
    private void yieldPort() {
        synchronized (SERVED) {
            yieldsUntil = Instant.now().plus(LEFT_TO_OTHERS);
            SERVED.values().forEach(served -> served.listener().share());
            save();
        }
    }

    private void open(String host) throws IOException {
        if (SERVED.containsKey(host)) {
            return;
        }
        InetSocketAddress address = addressOf(host);
        int prefix = prefixOf(address.getAddress());
        DnsForwarder forwarder = new DnsForwarder(
                settings.dnsRecursors().isEmpty() && !isLoopback(host)
                        ? DnsForwarder.serversOfDocker(DOCKER_CONFIG, host)
                        : settings.dnsRecursors());
        forwarder.neverAsk(address);
        String consulHost = besideConsul ? null : isLoopback(host) ? "127.0.0.1" : host;
        Supplier<DnsResponder> responder = SingletonSupplier.of(() ->
                new DnsResponder(new CatalogZones(catalog, mesh, consulHost), forwarder, true, besideConsul))::obtain;
        // Only the bridge's own subnet is served, since a machine takes packets for any of its addresses on any
        // interface.
        NetMask neighbours = new NetMask(host + "/" + prefix);
        DnsPortKeeper keeper = new DnsPortKeeper(keeperFile(host), address, prefix, forwarder.servers());
        try {
            DnsListener.Binding binding = yieldsUntil == null ? DnsListener.Binding.KEPT : DnsListener.Binding.SHARED;
            SERVED.put(
                    host, new Served(this, new DnsListener(address, responder, neighbours::matches, binding), keeper));
        } catch (IOException e) {
            keeper.end();
            throw e;
        }
    }

    private static void close(String host) {
        Served served = SERVED.remove(host);
        try {
            if (served != null) {
                served.listener().close();
                served.keeper().release();
            }
        } catch (IOException e) {
            log.debug("Cannot close a DNS port: {}", e.getMessage());
        }
    }

    private void dismissKeeper(String host) {
        try {
            Files.deleteIfExists(keeperFile(host));
        } catch (IOException e) {
            log.debug("Cannot end the keeper of a DNS port: {}", e.getMessage());
        }
    }

    private Path keeperFile(String host) {
        return directory.root().resolve("dns-" + host + ".pid");
    }

    private boolean hasTasks() {
        return !store.allocations(Object.class).isEmpty();
    }

    private void save() {
        store.saveSetting(SETTING, new Saved(List.copyOf(inUse), yieldsUntil != null));
    }

    /** Each agent of a machine has an address of its own, which stays the same when it restarts. */
    private String ownLoopback() {
        int hash = store.identity().id().hashCode() & Integer.MAX_VALUE;
        return "127.86." + (hash / 254 % 254 + 1) + "." + (hash % 254 + 1);
    }

    /** The port beside it tells a server from a lack of privilege. */
    private static boolean isPortTakenEverywhere() {
        return !canBind(DnsForwarder.PORT) && canBind(DnsForwarder.PORT + 1);
    }

    private static boolean canBind(int port) {
        try (Socket socket = new Socket()) {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(InetAddress.ofLiteral("127.86.0.1"), port)); // no agent's
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    private static boolean isLoopback(String host) {
        return host.startsWith("127.");
    }

    private static InetSocketAddress addressOf(String host) {
        return new InetSocketAddress(InetAddress.ofLiteral(host), DnsForwarder.PORT);
    }

    private static int prefixOf(InetAddress own) throws IOException {
        return own.isLoopbackAddress()
                ? 8
                : Stream.ofNullable(NetworkInterface.getByInetAddress(own))
                        .flatMap(device -> device.getInterfaceAddresses().stream())
                        .filter(address -> address.getAddress().equals(own) && own instanceof Inet4Address)
                        .findFirst()
                        .orElseThrow(() -> new IOException("it is no IPv4 address of this machine"))
                        .getNetworkPrefixLength();
    }
}
