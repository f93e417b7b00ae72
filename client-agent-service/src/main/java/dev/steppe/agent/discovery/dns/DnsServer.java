package dev.steppe.agent.discovery.dns;

import dev.steppe.agent.discovery.catalog.CatalogWatcher;
import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.kit.settings.StartupException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Opens the agent's DNS port, which answers the catalogue's names alone. */
@Component
final class DnsServer implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(DnsServer.class);

    private final DnsSettings settings;
    private final CatalogWatcher watcher;
    private final DnsForwarder forwarder;
    private final Supplier<DnsResponder> responder;
    private final List<DnsListener> listeners = new CopyOnWriteArrayList<>();
    private volatile boolean running;

    DnsServer(DnsSettings settings, LocalCatalog catalog, LocalMesh mesh, CatalogWatcher watcher) {
        this.settings = settings;
        this.watcher = watcher;
        this.forwarder = new DnsForwarder(settings.dnsRecursors());
        this.responder = SingletonSupplier.of(
                () -> new DnsResponder(new CatalogZones(catalog, mesh, "127.0.0.1"), forwarder, false, false))::obtain;
    }

    @Override
    public void start() {
        running = true;
        if (settings.port() != 0) {
            watcher.start();
            settings.dnsBind().forEach(this::open);
        }
    }

    /** Before tasks are adopted or started, and until they have been stopped. */
    @Override
    public int getPhase() {
        return 0;
    }

    @Override
    public void stop() {
        running = false;
        for (DnsListener listener : listeners) {
            try {
                listener.close();
            } catch (IOException e) {
                log.debug("Cannot close a DNS port: {}", e.getMessage());
            }
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    private void open(String host) {
        try {
            InetSocketAddress address = new InetSocketAddress(InetAddress.getByName(host), settings.port());
            listeners.add(new DnsListener(address, responder, _ -> true, DnsListener.Binding.ALONE));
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
}
