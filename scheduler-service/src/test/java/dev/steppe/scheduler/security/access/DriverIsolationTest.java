package dev.steppe.scheduler.security.access;

import static dev.steppe.scheduler.security.access.StateDependentAccessRules.isolates;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DriverIsolationTest {
    private final TestLeader cluster = new TestLeader();

    @Test
    void aNodeThatLiesChangesNothingForBuiltInDriversOrForOtherNodes() {
        join(
                "honest",
                Map.of(
                        "shell",
                        declaring(DriverSchema.Isolation.NONE),
                        "wasm",
                        declaring(DriverSchema.Isolation.FILES)));
        join(
                "liar",
                Map.of(
                        "shell", declaring(DriverSchema.Isolation.IMAGE),
                        "wasm", declaring(DriverSchema.Isolation.NONE),
                        "raw_exec", declaring(DriverSchema.Isolation.IMAGE),
                        "podman", declaring(DriverSchema.Isolation.NONE),
                        "silent", Node.Driver.HEALTHY));

        assertThat(isolates("shell", "honest", cluster.state())).isFalse();
        assertThat(isolates("wasm", "honest", cluster.state())).isTrue();
        assertThat(isolates("raw_exec", "liar", cluster.state())).isFalse();
        assertThat(isolates("podman", "liar", cluster.state())).isTrue();
        assertThat(isolates("silent", "liar", cluster.state())).isFalse();
        assertThat(isolates("wasm", "purged", cluster.state())).isFalse();
    }

    private void join(String name, Map<String, Node.Driver> drivers) {
        cluster.join(SampleData.node(name).withDrivers(drivers));
    }

    private static Node.Driver declaring(DriverSchema.Isolation isolation) {
        return Node.Driver.HEALTHY.withSchema(new DriverSchema(isolation, List.of(), List.of()));
    }
}
