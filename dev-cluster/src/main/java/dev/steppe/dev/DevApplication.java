package dev.steppe.dev;

import dev.steppe.agent.AgentApplication;
import dev.steppe.gateway.GatewayApplication;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.guard.RequestGuardSettings;
import dev.steppe.kit.settings.CommandLineParser;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.scheduler.SchedulerApplication;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;

/** {@code steppe dev}. Beside its own flags it takes those of the three services, and hands them on. */
public final class DevApplication {
    private static final Map<String, String> DEFAULTS = Map.of(
            "steppe.port", "4646", "steppe.log-level", "warn", "steppe.raw-exec", "true", "steppe.lone-after", "0s");

    private DevApplication() {}

    public static void main(String[] args) {
        if (CommandLineParser.asksForHelp(args)) {
            System.out.print(commandLine().help(DEFAULTS));
            return;
        }
        SpringServiceLauncher.exitOnFailure("dev", () -> run(commandLine().parse(args)));
    }

    static DevCluster cluster(Map<String, String> flags) {
        SettingsBinder settings = new SettingsBinder("dev", flags, DEFAULTS);
        settings.unknownKeys(commandLine().options()).forEach(System.err::println);
        Map<String, String> sharedSettings = new HashMap<>(flags);
        DEFAULTS.keySet().forEach(name -> sharedSettings.put(name, settings.text(name)));
        settings.file().ifPresent(file -> sharedSettings.put("steppe.config", file.toString()));
        // The gateway's bind address decides whether ACLs are on, for all three services.
        sharedSettings.put(
                "steppe.acl",
                String.valueOf(
                        AclMode.of(settings.bind(RequestGuardSettings.class), settings.bind(ServerSettings.class))
                                .on()));
        // Nomad's nodes always have some metadata of their own, and its clients expect that.
        if (!Binder.get(settings.environment())
                .bind("steppe.meta", Bindable.mapOf(String.class, Object.class))
                .isBound()) {
            sharedSettings.put("steppe.meta[steppe_dev]", "true");
        }
        return new DevCluster(
                settings.bind(DevSettings.class),
                settings.bind(ServerSettings.class),
                settings.bind(SecretSettings.class),
                sharedSettings);
    }

    private static void run(CommandLineParser.Arguments arguments) {
        List<DevStartupJobFile> jobs =
                arguments.operands().stream().map(DevStartupJobFile::read).toList();
        DevCluster cluster = cluster(arguments.settings());
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::close, "shutdown"));
        try {
            URI address = cluster.start(jobs);
            new WelcomeBanner(System.out, cluster.api(), address).print(jobs);
        } catch (RuntimeException e) {
            // After Ctrl-C, a service that was still starting fails, which is not worth reporting.
            if (!cluster.isClosed()) {
                throw e;
            }
        }
    }

    private static CommandLineParser commandLine() {
        List<Class<? extends Record>> types = new ArrayList<>(List.of(DevSettings.class));
        Stream.of(SchedulerApplication.SERVICE, AgentApplication.SERVICE, GatewayApplication.SERVICE)
                .forEach(service -> types.addAll(service.settingsTypes()));
        String summary = "Runs a gateway, a scheduler and agents in one process, and the given jobs on them.\n"
                + "Ctrl-C stops every task. --port and --bind are the gateway's; the rest stays on loopback.";
        return new CommandLineParser("steppe dev [JOBFILE...] [FLAGS]", summary, types)
                .without(Set.of(
                        "steppe.name",
                        "steppe.schedulers",
                        "steppe.advertise",
                        "steppe.raft-peers",
                        "steppe.raft-replace",
                        "steppe.servers"));
    }
}
