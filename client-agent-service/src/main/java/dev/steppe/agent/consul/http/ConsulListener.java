package dev.steppe.agent.consul.http;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.consul.external.ExternalConsulSettings;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.http.TomcatServerFactory;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.catalina.Service;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Opens Consul's port on the agent's own web server, once for each address at which the host or its containers call. */
@Component
@Order(90)
final class ConsulListener implements TaskHookFactory, ApplicationListener<WebServerInitializedEvent> {
    /** The scheme of the requests that arrive here. */
    static final String SCHEME = "consul";

    private static final Logger log = LoggerFactory.getLogger(ConsulListener.class);

    private final ConsulApiSettings settings;
    private final ServerSettings server;
    private final LocalCallers local;
    private final int port;
    private final Set<InetAddress> tried = new HashSet<>();

    /** Null unless the port is open, and on the default addresses. */
    private @Nullable Service followsBridges;

    ConsulListener(
            ConsulApiSettings settings, ServerSettings server, LocalCallers local, ExternalConsulSettings external) {
        this.settings = settings;
        this.server = server;
        this.local = local;
        // A real Consul that is down now will want its port back.
        this.port = requireNonNullElse(settings.consulPort(), external.isOn() ? 0 : ConsulApiSettings.DEFAULT_PORT);
    }

    @Override
    public synchronized void onApplicationEvent(WebServerInitializedEvent event) {
        if (port == 0) {
            return;
        }
        Service service = ((TomcatWebServer) event.getWebServer()).getTomcat().getService();
        List<InetAddress> addresses = addresses();
        try {
            // All are tried first, so that a real Consul on one of them is not half replaced.
            for (InetAddress address : addresses) {
                requireFree(address);
            }
        } catch (IOException e) {
            String problem =
                    "cannot serve Consul's HTTP API on port %d (%s); choose another with --consul-port, or 0 for none"
                            .formatted(port, e.getMessage());
            if (settings.consulPort() != null) {
                throw new StartupException(problem, e);
            }
            log.warn("This agent {}", problem);
            return;
        }
        addresses.forEach(address -> listen(service, address));
        if (settings.consulBind().isEmpty() && !addresses.getFirst().isAnyLocalAddress()) {
            followsBridges = service;
            listenOnNewBridges();
        }
    }

    /** A bridge may first appear with a group's network, or with a task's container. */
    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        boolean usesBridge =
                !Set.of("raw_exec", "exec", "java").contains(task.task().driver())
                        || task.group().assignment().group().networks().stream()
                                .anyMatch(it -> it.mode().equals("bridge"));
        return port == 0 || !usesBridge
                ? Optional.empty()
                : Optional.of(new TaskHook() {
                    @Override
                    public void beforeStart() {
                        listenOnNewBridges();
                    }

                    @Override
                    public void afterStart() {
                        listenOnNewBridges();
                    }
                });
    }

    private synchronized void listenOnNewBridges() {
        Service service = followsBridges;
        if (service == null) {
            return;
        }
        try {
            local.bridges()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(Inet4Address.class::isInstance)
                    .forEach(address -> listen(service, address));
        } catch (SocketException e) {
            log.warn("Cannot list the network interfaces: {}", e.getMessage());
        }
    }

    private void listen(Service service, InetAddress address) {
        if (tried.add(address)) {
            try {
                requireFree(address);
                service.addConnector(TomcatServerFactory.connector(SCHEME, address, port));
            } catch (IOException | IllegalArgumentException e) {
                log.warn("Cannot serve Consul's HTTP API at {}:{}: {}", address.getHostAddress(), port, e.getMessage());
            }
        }
    }

    /** Tomcat would log a stack trace for a port that is taken. */
    private void requireFree(InetAddress address) throws IOException {
        new ServerSocket(port, 1, address).close();
    }

    private List<InetAddress> addresses() {
        List<InetAddress> addresses = new ArrayList<>();
        for (String name :
                settings.consulBind().isEmpty() ? List.of("127.0.0.1", server.bind()) : settings.consulBind()) {
            try {
                addresses.add(InetAddress.getByName(name));
            } catch (UnknownHostException e) {
                throw new StartupException("--consul-bind names an unknown address: " + Problems.quote(name), e);
            }
        }
        return addresses.stream()
                .filter(InetAddress::isAnyLocalAddress)
                .findFirst()
                .map(List::of)
                .orElse(addresses);
    }
}
