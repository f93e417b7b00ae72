package dev.steppe.agent;

import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** Fields of a task whose effect one short run can show. */
class TaskFieldsTest {
    private static AgentTestHarness rig;

    @BeforeAll
    static void startAgent(@TempDir Path directory) throws IOException {
        rig = new AgentTestHarness(directory, "--meta", "rack=r1");
    }

    @AfterAll
    static void stopAgent() {
        rig.close();
    }

    private static String printedBy(Assignment assignment) {
        return rig.output(rig.run(assignment, COMPLETE), "");
    }

    private static String failureOf(ObjectNode task) {
        return rig.scheduler().report(rig.run(batch("", task), FAILED)).toString();
    }

    private static ObjectNode in(String workDir) {
        ObjectNode task = task("pwd");
        task.withObjectProperty("Config").put("work_dir", workDir);
        return task;
    }

    @Test
    void aProcessStartsInItsWorkDirAndAMissingOneIsNamed() {
        assertThat(printedBy(batch("", in("/usr")))).isEqualTo("/usr\n");
        assertThat(printedBy(batch("", in("local")))).endsWith("/main/local\n");
        assertThat(printedBy(batch("", in("${NOMAD_ALLOC_DIR}/data")))).endsWith("/alloc/data\n");
        assertThat(failureOf(in("/no/such"))).contains("cannot enter the working directory /no/such");
    }

    @ParameterizedTest
    @CsvSource({"SIGRTMIN, 34", "sigrtmin+3, 37", "SIGRTMAX-1, 63", "SIGRTMAX, 64"})
    void aKillSignalMayBeRealTime(String name, int number) {
        String id = rig.run(service("", task("main", IDLE, "'KillSignal': '" + name + "'")), RUNNING);

        rig.scheduler().stop(id);
        rig.scheduler().await(id, COMPLETE);

        assertThat(rig.state(id, "main").events()).anyMatch(event -> event.signal() == number);
    }

    @Test
    void envAndMetaValuesReferToOneAnother() {
        String fields = """
                'Env': {'A': '${Z}/a', 'Z': '${NOMAD_META_my-dir}/z', 'ROOT': '/${meta.rack}', 'KEPT': '$${Z}', 'COPY': '${KEPT}', 'PATH': '${PATH}:/more'},
                'Meta': {'my-dir': '${NOMAD_META_BASE}/dir'}""";

        assertThat(printedBy(batch(
                        "'Meta': {'base': '${ROOT}/base'}",
                        task("main", "echo $A $NOMAD_META_my_dir $COPY; echo $PATH", fields))))
                .startsWith("/r1/base/dir/z/a /r1/base/dir ${Z}\n/")
                .endsWith(":/more\n");
    }

    @Test
    void aDispatchsParameterCannotReadTheTasksEnv() {
        Assignment plain = batch(
                "", task("main", "echo $NOMAD_META_who $TO", "'Env': {'KEY': 'hush', 'TO': '${NOMAD_META_who}'}"));
        Job dispatched = plain.job()
                .withParameterizedJob(
                        new ParameterizedJob(ParameterizedJob.Payload.OPTIONAL, List.of(), List.of("who")))
                .withMeta(Map.of("who", "${KEY}"));

        assertThat(printedBy(plain.withJob(dispatched))).isEqualTo("${KEY} ${KEY}\n");
    }

    @Test
    void aTasksOwnRestartPolicyIsFollowedEvenIfAGroupCouldNotHaveIt() {
        String policy = "'RestartPolicy': {'Attempts': 0, 'Mode': 'delay', 'Interval': 1000000, 'Delay': 1000000}";

        assertThat(printedBy(batch(
                        "", task("main", "echo try; test -e local/once || { touch local/once; exit 1; }", policy))))
                .isEqualTo("try\ntry\n");
    }

    @Test
    void disabledLogsAreNotKept() {
        assertThat(printedBy(batch("", task("main", "echo lost", "'LogConfig': {'Disabled': true}"))))
                .isEmpty();
    }

    @Test
    void aTemplateHasItsOwnDelimitersAndMayRefuseAMissingKey() {
        String own =
                "'Templates': [{'DestPath': 'out', 'EmbeddedTmpl': '{{ a }} [[ add 1 2 ]]', 'LeftDelim': '[[', 'RightDelim': ']]'}]";
        String missing =
                "'Templates': [{'DestPath': 'out', 'EmbeddedTmpl': '{{ (parseJSON `{}`).nope }}', 'ErrMissingKey': %s}]";

        assertThat(printedBy(batch("", task("main", "cat out", own)))).isEqualTo("{{ a }} 3");
        assertThat(printedBy(batch("", task("main", "cat out", missing.formatted(false)))))
                .isEqualTo("<no value>");
        assertThat(failureOf(task("main", "true", missing.formatted(true)))).contains("nope");
    }
}
