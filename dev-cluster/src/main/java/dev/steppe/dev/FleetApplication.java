package dev.steppe.dev;

import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.settings.CommandLineParser;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.SecretSettings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** {@code steppe fleet}: many {@link SimulatedAgent}s in one process, to test a large cluster without the machines. */
public final class FleetApplication {
    /** Each client shuffles the schedulers for itself, so several clients spread the fleet's heartbeats over them. */
    private static final int AGENTS_PER_CLIENT = 100;

    private static final CommandLineParser COMMAND_LINE = new CommandLineParser(
                    "steppe fleet [FLAGS]",
                    "Joins simulated agents to a test cluster. They report as running whatever they are given,\n"
                            + "and run nothing, so never point them at a cluster that does real work.",
                    List.of(FleetSettings.class, SecretSettings.class))
            .without(Set.of("steppe.cluster-secret"));

    private FleetApplication() {}

    public static void main(String[] args) throws InterruptedException {
        if (CommandLineParser.asksForHelp(args)) {
            System.out.print(COMMAND_LINE.help(Map.of()));
            return;
        }
        SpringServiceLauncher.exitOnFailure(
                "fleet",
                () -> start(new SettingsBinder("fleet", COMMAND_LINE.parse(args).settings(), Map.of())));
        Thread.currentThread().join();
    }

    private static void start(SettingsBinder settings) {
        FleetSettings fleet = settings.bind(FleetSettings.class);
        String joinToken = settings.bind(SecretSettings.class).requireJoinToken();
        for (int first = 0; first < fleet.nodes(); first += AGENTS_PER_CLIENT) {
            FailoverSchedulerClient client =
                    FailoverSchedulerClient.of(fleet.schedulers(), InternalCallAuthHeaders.joiningAgent(joinToken));
            // Waiting for each batch keeps the registrations within what a scheduler accepts at once.
            IntStream.range(first, Math.min(fleet.nodes(), first + AGENTS_PER_CLIENT))
                    .mapToObj(number ->
                            new SimulatedAgent(client, SyntheticNodeFactory.create("simulated", number), joinToken))
                    .map(SimulatedAgent::start)
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        System.out.println(fleet.nodes() + " simulated agents have joined. Ctrl-C stops them.");
    }
}
