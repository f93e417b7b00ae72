package dev.steppe.dev;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.fleet.agent.RegisterNodeCommand;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/** Nodes that take placements but run nothing and never expire, so that a benchmark times the scheduler alone. */
final class PassiveBenchmarkNodes {
    private static final int PER_COMMIT = 500;

    private PassiveBenchmarkNodes() {}

    /** Registers {@code count} nodes, skipping any that the cluster still has from an earlier run. */
    static void register(RunningService scheduler, int count) {
        StateCommandSubmitter commands = scheduler.bean(StateCommandSubmitter.class);
        IntStream.range(0, count)
                .mapToObj(number -> SyntheticNodeFactory.create("passive", number))
                .gather(Gatherers.windowFixed(PER_COMMIT))
                .forEach(nodes -> commands.run(tx -> nodes.stream()
                        .filter(node -> tx.nodes().find(node.id()).isEmpty())
                        .map(node -> new NodeRegistration(node, Secrets.random(), List.of()))
                        .map(registration -> new RegisterNodeCommand(registration, true).decide(tx))
                        .toList()));
    }
}
