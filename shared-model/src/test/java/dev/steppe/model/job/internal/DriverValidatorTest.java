package dev.steppe.model.job.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DriverValidatorTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "raw_exec | 'comand': 'x' | Config.comand: unknown key for raw_exec; did you mean \"command\"?",
                "raw_exec | 'args': ['x'] | raw_exec needs command",
                "exec | 'command': 'x', 'args': 'y' | Config.args: must be a list of strings",
                "exec | 'command': 'x', 'args': [['y']] | Config.args[0]: must be a string",
                "exec | 'command': 'x', 'pid_mode': 'shared' | Config.pid_mode: must be one of private, host",
                "java | 'args': [] | java needs jar_path or class",
                "rkt | 'image': 'x' | \"rkt\" is not supported; use docker",
                "wasm | 'module': 'x' | or put its jar in an agent's --plugin-dir",
                "podman | 'image': 'x', 'work_dir': '/' | Config.work_dir: unknown key for podman",
                "podman | 'image': 'dir:/images/x' | has a transport that is not supported",
                "podman | 'image': 'x', 'shm_size': 'big' | Config.shm_size: must be a size",
                "podman | 'image': 'x', 'memory_swappiness': 101 | must be a number from 0 to 100",
                "podman | 'image': 'x', 'socket': '${meta.s}' | with no variable",
                "podman | 'image': 'x', 'network_mode': 'task:t' | the group has no other task",
                "podman | 'image': 'x', 'ports': ['http'] | does not exist in the network block",
                "raw-exec | 'command': 'x' | did you mean \"raw_exec\"?"
            })
    void aMistakeIsNamedOnceWithItsPath(String driver, String config, String expected) {
        assertThat(check(driver, config, "").errors())
                .singleElement()
                .asString()
                .contains(expected);
    }

    @Test
    void anImageThatNoEngineTakesGetsAWarning() {
        assertThat(check("docker", "'image': 'Team/App'", "").warnings())
                .singleElement()
                .asString()
                .contains("Config.image", "lower case");
        assertThat(check("docker", "'image': 'index.docker.io/a__b/c--d'", "").warnings())
                .isEmpty();
        assertThat(check("docker", "'image': 'app:${meta.Version}'", "").warnings())
                .isEmpty();
    }

    @Test
    void numbersPassForTextAndInterpolationForAnything() {
        assertThat(check("exec", "'command': 'sleep', 'args': [5], 'pid_mode': '${meta.pid}'", "")
                        .errors())
                .isEmpty();
    }

    @Test
    void aPortThatTheGroupLacksIsOnlyWarnedOfWhereTheGroupPublishesItsPorts() {
        String bridge = "'Networks': [{'Mode': 'bridge'}],";
        Problems joined = check("docker", "'image': 'x', 'ports': ['http']", bridge);

        assertThat(joined.errors()).isEmpty();
        assertThat(joined.warningText()).contains("port label \"http\" does not exist");
        assertThat(check("docker", "'image': 'x', 'ports': ['http'], 'network_mode': 'lan'", bridge)
                        .errorText())
                .contains("port label \"http\" does not exist");
    }

    @Test
    void aProcessJoinsABridgeNetworkWithNoWarning() {
        assertThat(check("exec", "'command': 'x'", "'Networks': [{'Mode': 'bridge'}],")
                        .warnings())
                .isEmpty();
    }

    @Test
    void aCniNetworkNeedsANameAndArgumentsThatPlugInsCanRead() {
        String network = "'Networks': [{'Mode': '%s', 'CNI': {'Args': {%s}}}],";
        assertThat(check(
                                "exec",
                                "'command': 'x'",
                                network.formatted("cni/lan", "'IP': '10.0.0.5', 'NOMAD_JOB_NAME': '${NOMAD_JOB_NAME}'"))
                        .errors())
                .isEmpty();
        assertThat(check("exec", "'command': 'x'", network.formatted("cni/../x", ""))
                        .errorText())
                .contains("cni/NAME");
        assertThat(check("exec", "'command': 'x'", network.formatted("cni/lan", "'A': 'b;IP=1'"))
                        .errorText())
                .contains("no ; or =");
        assertThat(check("exec", "'command': 'x'", network.formatted("cni/lan", "'NOMAD_NAMESPACE': 'x'"))
                        .errorText())
                .contains("the agent sets");
        assertThat(check("exec", "'command': 'x'", network.formatted("host", "'A': 'b'"))
                        .warningText())
                .contains("take arguments");
    }

    private static Problems check(String driver, String config, String groupFields) {
        String json =
                "{'ID': 'j', 'TaskGroups': [{'Name': 'g', %s 'Tasks': [{'Name': 't', 'Driver': '%s', 'Config': {%s}}]}]}"
                        .formatted(groupFields, driver, config);
        Problems problems = new Problems();
        JobReader.read(Json.MAPPER.readTree(json.replace('\'', '"')), problems);
        return problems;
    }
}
