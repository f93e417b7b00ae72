package dev.steppe.dev;

import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.protocol.NodeRegistration;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Nodes that take placements but run nothing and never expire, so that a benchmark times the scheduler alone. */
final class PassiveNodes {
    private static final NodeResources RESOURCES =
            NodeResources.of(new Amount(32_000, 65_536, 1_000_000), "lo", "127.0.0.1");
    private static final Map<String, String> ATTRIBUTES =
            Map.of("kernel.name", "linux", "driver.raw_exec", "1", "nomad.version", "1.6.3");
    private static final int RACKS = 50;
    private static final int ZONES = 3;

    /** Enough at once for their registrations to share commits. */
    private static final int CONCURRENCY = 32;

    private PassiveNodes() {}

    /** Registers those of the first {@code count} that the cluster does not have from an earlier run. */
    static void register(ClusterApi api, int count) {
        if (count == 0) {
            return;
        }
        Set<String> known = api.nodes().map(stub -> stub.path("ID").asString()).collect(Collectors.toSet());
        try (ExecutorService pool = Executors.newFixedThreadPool(CONCURRENCY)) {
            CompletableFuture.allOf(IntStream.range(0, count)
                            .mapToObj(PassiveNodes::node)
                            .filter(node -> !known.contains(node.id()))
                            .map(node -> new NodeRegistration(node, Secrets.random(), true, List.of()))
                            .map(registration -> CompletableFuture.runAsync(() -> api.register(registration), pool))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
    }

    private static Node node(int number) {
        String name = "passive-" + number;
        String id =
                UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8)).toString();
        return Node.of(id, name, "dc1", RESOURCES)
                .withAttributes(ATTRIBUTES)
                .withMeta(Map.of("rack", "r" + number % RACKS, "zone", "z" + number % ZONES))
                .withDrivers(Map.of("raw_exec", Node.Driver.HEALTHY));
    }
}
