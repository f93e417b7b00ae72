package dev.steppe.dev;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.AgentApplication;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.gateway.GatewayApplication;
import dev.steppe.kit.RunningService;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.StartUpMemory;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.SchedulerApplication;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A scheduler, agents and a gateway in one JVM. They start in that order, so the cluster is usable as soon as the gateway's
 * port opens, and they stop in the reverse order.
 *
 * <p>One thread calls {@link #start}. The shutdown hook may call {@link #close} at any time, even during the start: each
 * part registers its own shutdown step once it is running, and no agent starts after the cluster is closed.
 */
final class DevCluster implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(DevCluster.class);
    private static final String LOOPBACK = "127.0.0.1";
    private static final Duration REGISTRATION_TIMEOUT = Duration.ofMinutes(2);

    private final DevSettings dev;
    private final ServerSettings gatewaySettings;
    private final Map<String, String> sharedSettings;
    private final DevDataDirectory directory;
    private final String clusterSecret;
    private final String joinToken;
    private final Deque<Runnable> shutdownSteps = new ConcurrentLinkedDeque<>();
    private final List<RunningService> agents = new ArrayList<>();
    private @Nullable DevClusterApiClient api;
    private volatile boolean closed;

    /** {@code sharedSettings} holds the settings that every service is given. */
    DevCluster(
            DevSettings dev,
            ServerSettings gatewaySettings,
            SecretSettings secrets,
            Map<String, String> sharedSettings) {
        requireFreePort(gatewaySettings);
        this.dev = dev;
        this.gatewaySettings = gatewaySettings;
        this.sharedSettings = sharedSettings;
        this.directory = DevDataDirectory.at(dev.dataDir());
        this.clusterSecret = Objects.requireNonNullElseGet(secrets.clusterSecret(), directory::secret);
        this.joinToken = Objects.requireNonNullElseGet(secrets.joinToken(), Secrets::random);
        shutdownSteps.push(directory::close);
    }

    /** Returns the gateway's address. */
    URI start(List<DevStartupJobFile> jobs) {
        RunningService scheduler = startService(SchedulerApplication.SERVICE, "scheduler", Map.of());
        // The secret is written only now, when the scheduler has checked and locked its data directory.
        directory.persistSecret();
        // The client uses a scheduler's credential: with ACLs on no token exists yet, and bootstrapping is left to the
        // user.
        DevClusterApiClient api = new DevClusterApiClient(
                scheduler.uri(),
                InternalCallAuthHeaders.scheduler(clusterSecret),
                scheduler.bean(ServiceTlsContext.class).towards(ServiceRole.SCHEDULER));
        this.api = api;
        shutdownSteps.push(api::close);
        api.awaitLeader();

        shutdownSteps.push(this::stopAgentsAndTasks);
        String schedulers = scheduler.uri().toString();
        List<NodeHeartbeatLoop> heartbeats = IntStream.rangeClosed(1, dev.nodes())
                .mapToObj(number -> startAgent("node-" + number, schedulers).bean(NodeHeartbeatLoop.class))
                .toList();
        if (!api.await(REGISTRATION_TIMEOUT, () -> heartbeats.stream().allMatch(NodeHeartbeatLoop::isConnected))) {
            throw new StartupException("the agents did not all register; the log above says why");
        }
        PassiveBenchmarkNodes.register(scheduler, dev.passiveNodes());
        jobs.forEach(job -> job.register(api));

        Map<String, String> overrides = Map.of(
                "steppe.schedulers", schedulers,
                "steppe.port", String.valueOf(gatewaySettings.port()),
                "steppe.bind", gatewaySettings.bind());
        RunningService gateway = startService(GatewayApplication.SERVICE, "gateway", overrides);
        gateway.bean(FailoverSchedulerClient.class).useInProcess(scheduler.entryPoint());
        StartUpMemory.release();
        return gateway.uri();
    }

    DevClusterApiClient api() {
        return requireNonNull(api);
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        synchronized (agents) {
            closed = true;
        }
        for (Runnable step = shutdownSteps.poll(); step != null; step = shutdownSteps.poll()) {
            try {
                step.run();
            } catch (RuntimeException e) {
                log.warn("A part of the cluster did not stop cleanly", e);
            }
        }
    }

    /** Under the lock, so that Ctrl-C cannot miss the tasks of an agent that is just starting. */
    private RunningService startAgent(String name, String schedulers) {
        synchronized (agents) {
            if (closed) {
                throw new IllegalStateException("the cluster is stopping");
            }
            Map<String, String> overrides = new HashMap<>(Map.of("steppe.name", name, "steppe.schedulers", schedulers));
            if (!agents.isEmpty()) {
                overrides.put("steppe.consul-port", "0"); // the first agent has the machine's well-known ports
                overrides.put("steppe.dns-port", "0");
                if (!sharedSettings.containsKey("steppe.task-dns")) {
                    overrides.put(
                            "steppe.task-dns", String.valueOf(!"0".equals(sharedSettings.get("steppe.dns-port"))));
                }
            }
            agents.add(AgentApplication.SERVICE.start(settings(name, overrides)));
            return agents.getLast();
        }
    }

    private void stopAgentsAndTasks() {
        try (ExecutorService parallel = Executors.newVirtualThreadPerTaskExecutor()) {
            for (RunningService agent : agents) {
                parallel.execute(() -> {
                    try (agent) {
                        agent.bean(AllocationManager.class).suspend();
                    }
                });
            }
        }
    }

    private RunningService startService(SpringServiceLauncher service, String name, Map<String, String> overrides) {
        RunningService running = service.start(settings(name, overrides));
        shutdownSteps.push(running::close);
        return running;
    }

    private Map<String, String> settings(String name, Map<String, String> overrides) {
        Map<String, String> settings = new HashMap<>(sharedSettings);
        settings.put("steppe.port", "0");
        settings.put("steppe.bind", LOOPBACK);
        settings.put("steppe.advertise", "");
        settings.put("steppe.data-dir", directory.forService(name).toString());
        settings.put("steppe.cluster-secret", clusterSecret);
        settings.put("steppe.join-token", joinToken);
        settings.putAll(overrides);
        return settings;
    }

    /** The gateway starts last, so a port that is taken would otherwise show only after tasks have started. */
    static void requireFreePort(ServerSettings gatewaySettings) {
        try (ServerSocket probe = new ServerSocket()) {
            probe.bind(new InetSocketAddress(gatewaySettings.bind(), gatewaySettings.port()));
        } catch (IOException e) {
            throw gatewaySettings.cannotListen(e);
        }
    }
}
