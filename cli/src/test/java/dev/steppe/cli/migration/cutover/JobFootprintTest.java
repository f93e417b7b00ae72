package dev.steppe.cli.migration.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class JobFootprintTest {
    private static final Machines APART = new Machines(false, Set.of(), List.of(), List.of());
    private static final List<JsonNode> ON_A_AND_B = List.of(json("{'NodeID': 'a'}"), json("{'NodeID': 'b'}"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | 'Volumes': {'v': {'Source': 'db'}}, 'Tasks': [{'VolumeMounts': [{'Volume': 'v'}]}]
            false | 'Volumes': {'v': {'Source': 'db', 'ReadOnly': true}}, 'Tasks': [{'VolumeMounts': [{'Volume': 'v'}]}]
            false | 'Volumes': {'v': {'Source': 'db'}}, 'Tasks': [{'VolumeMounts': [{'Volume': 'v', 'ReadOnly': true}]}]
            true  | 'Tasks': [{'Config': {'volumes': ['local/a:/a', '/srv/db:/db']}}]
            true  | 'Tasks': [{'Config': {'volumes': ['${meta.data}/db:/db:z']}}]
            true  | 'Tasks': [{'Config': {'volumes': ['db:/db'], 'volume_driver': 'local'}}]
            false | 'Tasks': [{'Config': {'volumes': ['local:/a', '/etc/ssl:/ssl:z,ro', '${NOMAD_ALLOC_DIR}/b:/b']}}]
            true  | 'Tasks': [{'Config': {'mount': [{'type': 'volume', 'source': 'db'}]}}]
            true  | 'Tasks': [{'Config': {'mounts': [{'type': 'bind', 'source': '/srv'}]}}]
            false | 'Tasks': [{'Config': {'mount': [{'type': 'bind', 'source': '/srv', 'readonly': true}]}}]
            false | 'Tasks': [{'Config': {'mount': [{'type': 'bind', 'source': 'local'}, {'type': 'tmpfs'}]}}]
            true  | 'Volumes': {'v': {'Source': 'db', 'ReadOnly': true, 'AccessMode': 'single-node-reader-only'}}
            false | 'Volumes': null, 'Tasks': [{'Config': null}]
            """)
    void onlyAVolumeThatIsWrittenAndOutlivesTheTaskForbidsASecondCopy(boolean forbids, String group) {
        assertThat(footprint(group, APART).whyOnlyOneMayRun().isPresent()).isEqualTo(forbids);
    }

    @Test
    void aStaticPortForbidsASecondCopyUnlessTheMachinesAreKnownToBeApart() {
        String group = "'Networks': [{'ReservedPorts': [{'Value': 5432}]}]";

        assertThat(footprint(group, APART).whyOnlyOneMayRun()).isEmpty();
        assertThat(footprint(group, new Machines(false, Set.of("c"), List.of(), List.of()))
                        .whyOnlyOneMayRun())
                .isEmpty();
        assertThat(footprint(group, new Machines(false, Set.of("b"), List.of(), List.of()))
                        .whyOnlyOneMayRun())
                .hasValueSatisfying(why -> assertThat(why).contains("5432", "share a machine"));
        assertThat(footprint(group, new Machines(true, Set.of(), List.of(), List.of()))
                        .whyOnlyOneMayRun())
                .hasValueSatisfying(why -> assertThat(why).contains("may not read nodes"));
    }

    @Test
    void anAgentThatIsNotSetUpToRunBesideNomadAndASystemJobThatShrinksAreCautionedOf() {
        String group = "'Networks': [{'DynamicPorts': [{}]}], 'Services': [{'Provider': 'consul'}],"
                + " 'Tasks': [{'Driver': 'docker'}]";
        JsonNode plain = json("{'NodeResources': {'MinDynamicPort': 20000, 'MaxDynamicPort': 32000}}");
        JsonNode setUp = json("{'NodeResources': {'MinDynamicPort': 32001, 'MaxDynamicPort': 32767},"
                + " 'Attributes': {'consul.external': 'true', 'steppe.beside_nomad': 'true'}}");

        assertThat(footprint(group, beside(plain, setUp)).cautions(placing(2), true))
                .isEmpty();
        assertThat(String.join("\n", footprint(group, beside(plain, plain)).cautions(placing(1), true)))
                .contains("would have 1", "--consul-address", "--beside-nomad", "--min-dynamic-port");
    }

    @Test
    void dataOnAMachineThatTheOtherClusterLacksIsCautionedOf() {
        String group = "'Volumes': {'v': {'Type': '%s', 'Source': 'db'}}";

        assertThat(footprint(group.formatted("host"), APART).cautions(placing(2), true))
                .singleElement()
                .asString()
                .contains("\"db\" does not move");
        assertThat(footprint(group.formatted("csi"), APART).cautions(placing(2), true))
                .isEmpty();
        assertThat(footprint(group.formatted("host"), beside(json("{}"), json("{}")))
                        .cautions(placing(2), true))
                .isEmpty();
    }

    private static Machines beside(JsonNode client, JsonNode agent) {
        return new Machines(false, Set.of("a"), List.of(agent), List.of(new Machines.Shared(client, agent)));
    }

    private static JsonNode placing(int count) {
        return json("{'Annotations': {'DesiredTGUpdates': {'web': {'Place': " + count + "}}}}");
    }

    private static JobFootprint footprint(String group, Machines machines) {
        return new JobFootprint(json("{'Type': 'system', 'TaskGroups': [{" + group + "}]}"), ON_A_AND_B, machines);
    }

    private static JsonNode json(String text) {
        return Json.MAPPER.readTree(text.replace('\'', '"'));
    }
}
