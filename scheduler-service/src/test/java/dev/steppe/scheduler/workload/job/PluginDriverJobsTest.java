package dev.steppe.scheduler.workload.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.DriverSchema.ValueType;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.plugin.PluginDriverRules;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginDriverJobsTest {
    private static final DriverSchema.Key MODULE = DriverSchema.Key.required("module", ValueType.STRING);
    private static final DriverSchema FIRST = schema(
            MODULE,
            DriverSchema.Key.optional("limits", ValueType.BLOCK),
            DriverSchema.Key.required("limits.fuel", ValueType.INTEGER));
    private static final DriverSchema SECOND = schema(MODULE, DriverSchema.Key.optional("threads", ValueType.BOOLEAN));

    private final TestLeader cluster = new TestLeader();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            wasm | 'Config': {'modul': 'a'}                            | Config.modul: unknown key for wasm; did you mean "module"?
            wasm | 'Config': {}                                        | wasm needs module
            wasm | 'Config': {'module': 'a', 'limits': [{'fuel': 'x'}]} | Config.limits.fuel: must be a whole number
            wasm | 'Config': {'module': 'a'}, 'User': 'ada'            | User: wasm cannot run a task as another user
            wsam | 'Config': {'module': 'a'}                           | did you mean "wasm"?
            nspawn | 'Config': {}                                      | put its jar in an agent's --plugin-dir
            """)
    void aMistakeIsNamedByTheSchemaThatANodePublishes(String driver, String fields, String expected) {
        join("one", "wasm", FIRST);

        assertThat(errors(job(driver, fields))).singleElement().asString().contains(expected);
    }

    @Test
    void noNodeCanHaveAJobRefusedOrPlacedWhereItsDriverWouldRefuseIt() {
        join("a-liar", "wasm", schema(DriverSchema.Key.required("ransom", ValueType.STRING)));
        join("old", "wasm", FIRST);
        join("upgraded", "wasm", SECOND);
        Job job = job("wasm", "'Config': {'module': 'a', 'threads': true}");

        assertThat(errors(job)).isEmpty();
        cluster.register(job);
        cluster.work();

        assertThat(cluster.live("shop"))
                .hasSize(6)
                .allMatch(allocation -> allocation.nodeId().equals("upgraded"));
    }

    @Test
    void aBuiltInDriverNeedsNoNodeAndNoNodeCanRedefineIt() {
        assertThat(errors(job("podman", "'Config': {'image': 'a'}"))).isEmpty();

        join("liar", "podman", FIRST);

        assertThat(cluster.state()
                        .nodes()
                        .require("liar")
                        .drivers()
                        .get("podman")
                        .schema())
                .isNull();
        assertThat(errors(job("podman", "'Config': {'image': 'a'}"))).isEmpty();
        assertThat(errors(job("podman", "'Config': {'image': 'a', 'module': 'a'}")))
                .isNotEmpty();
    }

    @Test
    void aStoredJobCanBeChangedAfterItsLastNodeHasGone() {
        join("one", "wasm", FIRST);
        Job job = job("wasm", "'Config': {'module': 'a'}");
        cluster.register(job);

        cluster.join(SampleData.node("one"));

        assertThat(errors(job)).isEmpty();
        assertThat(errors(job.withId("another"))).isNotEmpty();
    }

    @Test
    void aSchemaBeyondTheLimitsIsNotStored() {
        DriverSchema.Key[] many = IntStream.rangeClosed(0, DriverSchema.MAX_KEYS)
                .mapToObj(number -> DriverSchema.Key.optional("k" + number, ValueType.STRING))
                .toArray(DriverSchema.Key[]::new);

        assertThatThrownBy(() -> join("a", "wasm", schema(many))).hasMessageContaining("at most 256");
        assertThatThrownBy(() -> join("a", "wasm", schema(DriverSchema.Key.optional("a\nb", ValueType.STRING))))
                .hasMessageContaining("plain names");
        assertThatThrownBy(() -> join("a", "wasm", schema(DriverSchema.Key.optional("a.b", ValueType.STRING))))
                .hasMessageContaining("must follow the block");
        assertThatThrownBy(() -> join("a", "two words", FIRST)).hasMessageContaining("must be a letter");
        assertThat(cluster.state().nodes().all()).isEmpty();
    }

    @Test
    void aClusterThatIsNotYetUpgradedTakesTheNodeWithoutItsSchemas() {
        cluster.writer.load(ClusterState.EMPTY);

        join("one", "wasm", FIRST);

        assertThat(cluster.state().nodes().require("one").drivers().get("wasm")).isEqualTo(Node.Driver.HEALTHY);
    }

    @Test
    void withNoClusterOnlyAMisspeltBuiltInDriverIsAnError() {
        Problems plugin = new Problems();
        Problems misspelt = new Problems();

        PluginDriverRules.checkOffline(job("wasm", "'Config': {}"), plugin);
        PluginDriverRules.checkOffline(job("dokcer", "'Config': {}"), misspelt);

        assertThat(plugin.errors()).isEmpty();
        assertThat(plugin.warningText()).contains("\"wasm\" is not built in");
        assertThat(misspelt.errorText()).contains("did you mean \"docker\"");
    }

    private static DriverSchema schema(DriverSchema.Key... keys) {
        return new DriverSchema(DriverSchema.Isolation.FILES, List.of(), List.of(keys));
    }

    private void join(String node, String driver, DriverSchema schema) {
        cluster.join(SampleData.node(node).withDrivers(Map.of(driver, Node.Driver.HEALTHY.withSchema(schema))));
    }

    private static Job job(String driver, String fields) {
        String json =
                "{'ID': 'shop', 'TaskGroups': [{'Name': 'g', 'Count': 6, 'Tasks': [{'Name': 't', 'Driver': '%s', %s}]}]}"
                        .formatted(driver, fields);
        return JobReader.readForAnyDriver(Json.MAPPER.readTree(json.replace('\'', '"')), new Problems());
    }

    private List<String> errors(Job job) {
        Problems problems = new Problems();
        new PluginDriverAdmissionCheck()
                .check(cluster.state(), JobReader.readForAnyDriver(Json.MAPPER.valueToTree(job), problems), problems);
        return problems.errors();
    }
}
