package dev.steppe.dev;

import dev.steppe.gateway.GatewayApplication;
import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.RunningService;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.StartUpMemory;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.ServerPorts;
import dev.steppe.kit.settings.CommandLineParser;
import dev.steppe.kit.settings.SettingDefinition;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.scheduler.LostMajorityRecovery;
import dev.steppe.scheduler.SchedulerApplication;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** {@code steppe server}: a scheduler on a Raft journal, and a gateway in front of it, in one JVM. */
public final class ServerApplication {
    private static final Map<String, String> DEFAULTS =
            Map.of("steppe.port", String.valueOf(ServerPorts.DEFAULT_PUBLIC));

    private ServerApplication() {}

    public static void main(String[] args) {
        if (CommandLineParser.asksForHelp(args)) {
            System.out.print(commandLine().help(DEFAULTS));
            return;
        }
        SpringServiceLauncher.exitOnFailure("server", () -> run(commandLine().parse(args)));
    }

    private static void run(CommandLineParser.Arguments arguments) {
        if (!arguments.operands().isEmpty()) {
            throw new StartupException("unexpected argument %s; --help lists the flags"
                    .formatted(Problems.quote(arguments.operands().getFirst())));
        }
        SettingsBinder settings = new SettingsBinder("server", arguments.settings(), DEFAULTS);
        settings.unknownKeys(commandLine().options()).forEach(System.err::println);
        ServerSettings server = settings.bind(ServerSettings.class);
        ServerMembershipSettings membership = settings.bind(ServerMembershipSettings.class);
        if (server.port() < 1 || server.port() > ServerPorts.MAX_PUBLIC) {
            throw new StartupException(
                    "--port must be between 1 and %d, since the scheduler's and Raft's ports follow from it"
                            .formatted(ServerPorts.MAX_PUBLIC));
        } else if (!settings.text("steppe.redis").isEmpty()) {
            throw new StartupException(
                    "a server keeps its journal in Raft; on Redis, run `steppe scheduler` and `steppe gateway`");
        }
        Map<String, String> shared = new HashMap<>(arguments.settings());
        settings.file().ifPresent(file -> shared.put("steppe.config", file.toString()));
        // From a Nomad agent's file, the scheduler by itself would take another directory than --recover does.
        Optional.of(settings.text("steppe.data-dir"))
                .filter(it -> !it.isEmpty())
                .ifPresent(it -> shared.put("steppe.data-dir", it));
        Map<String, String> scheduler = schedulerSettings(shared, server, membership);
        if (membership.recover()) {
            recover(scheduler);
        } else {
            DevCluster.requireFreePort(server);
            serve(scheduler, shared);
        }
    }

    private static void serve(Map<String, String> schedulerSettings, Map<String, String> shared) {
        Deque<RunningService> running = new ConcurrentLinkedDeque<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> running.forEach(RunningService::close), "shutdown"));
        RunningService scheduler = SchedulerApplication.SERVICE.start(schedulerSettings);
        running.push(scheduler);
        shared.put("steppe.schedulers", scheduler.uri().toString());
        RunningService gateway = GatewayApplication.SERVICE.start(shared);
        running.push(gateway);
        gateway.bean(FailoverSchedulerClient.class).useInProcess(scheduler.entryPoint());
        LoggerFactory.getLogger(ServerApplication.class).info("The server is listening at {}", gateway.uri());
        StartUpMemory.releaseOnceSettled();
    }

    private static void recover(Map<String, String> schedulerSettings) {
        LoggingSystem.get(ServerApplication.class.getClassLoader()).setLogLevel(null, LogLevel.OFF);
        long index = LostMajorityRecovery.run(new SettingsBinder("server", schedulerSettings, Map.of()));
        System.out.printf(
                "Recovered the cluster as of index %d, with this as its only server. Start it without --recover;"
                        + " other servers then join it when they start.%n",
                index);
        System.exit(0);
    }

    private static Map<String, String> schedulerSettings(
            Map<String, String> shared, ServerSettings server, ServerMembershipSettings membership) {
        List<String> peers = membership.peers().stream()
                .map(peer -> ServerPorts.schedulerOf("--peers", peer))
                .toList();
        List<String> join = membership.join().stream()
                .map(peer -> ServerPorts.schedulerOf("--join", peer))
                .toList();
        String own = ownAddress(server, peers);
        if (join.contains(own)) {
            throw new StartupException(
                    "--join names this server itself; it takes other servers, of a cluster that runs");
        }
        Map<String, String> settings = new HashMap<>(shared);
        settings.put("steppe.port", String.valueOf(server.port() + ServerPorts.PUBLIC_TO_SCHEDULER));
        // A Nomad agent's file may give the scheduler another address, and with it another default for ACLs.
        settings.put("steppe.bind", server.bind());
        settings.put("steppe.advertise", own);
        settings.put("steppe.raft", "true");
        settings.put("steppe.raft-peers", String.join(",", peers.isEmpty() ? join : peers));
        if (membership.replace() != null) {
            settings.put("steppe.raft-replace", ServerPorts.schedulerOf("--replace", membership.replace()));
        }
        return settings;
    }

    /** This server's scheduler, as the others know it. Without --advertise, it is the peer that this server listens as. */
    private static String ownAddress(ServerSettings server, List<String> peers) {
        boolean advertised = server.advertise() != null && !server.advertise().isEmpty();
        List<String> own;
        if (peers.isEmpty() || advertised) {
            own = List.of(ServerPorts.schedulerOf("--advertise", new AdvertisedAddress(server).hostPort()));
        } else {
            own = peers.stream()
                    .distinct()
                    .filter(peer -> listensAs(server, URI.create("http://" + peer)))
                    .toList();
        }
        if (own.size() != 1 || !(peers.isEmpty() || peers.contains(own.getFirst()))) {
            throw new StartupException(
                    "--peers must name this server once, but it listens on %s port %d%s; set --bind, --port or --advertise, or use --join"
                            .formatted(server.bind(), server.port(), advertised ? " as " + server.advertise() : ""));
        }
        return own.getFirst();
    }

    private static boolean listensAs(ServerSettings server, URI scheduler) {
        try {
            InetAddress bound = InetAddress.getByName(server.bind());
            return scheduler.getPort() == server.port() + ServerPorts.PUBLIC_TO_SCHEDULER
                    && Stream.of(InetAddress.getAllByName(scheduler.getHost()))
                            .anyMatch(host -> bound.isAnyLocalAddress() ? isLocal(host) : host.equals(bound));
        } catch (UnknownHostException _) {
            return false;
        }
    }

    private static boolean isLocal(InetAddress host) {
        try {
            return host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null;
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static CommandLineParser commandLine() {
        List<Class<? extends Record>> types = new ArrayList<>(List.of(ServerMembershipSettings.class));
        types.addAll(SchedulerApplication.SERVICE.settingsTypes());
        types.addAll(GatewayApplication.SERVICE.settingsTypes());
        String summary =
                "Runs a scheduler and a gateway in one process. Servers replicate the cluster's state with Raft.\n"
                        + "--port is the public port; the scheduler takes the next, and Raft the third after it.";
        CommandLineParser parser = new CommandLineParser("steppe server [FLAGS]", summary, types);
        return parser.without(parser.options().stream()
                .map(SettingDefinition::setting)
                .filter(name -> name.matches("steppe\\.(redis.*|schedulers|raft|raft-peers|raft-replace)"))
                .collect(Collectors.toSet()));
    }
}
