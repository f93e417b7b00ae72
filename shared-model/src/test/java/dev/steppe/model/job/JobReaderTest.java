package dev.steppe.model.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobReaderTest {
    private final Problems problems = new Problems();

    @Test
    void aBareJobGetsItsDefaults() {
        Job job = read("", "", "");
        TaskGroup group = job.taskGroups().getFirst();
        Task task = group.tasks().getFirst();
        assertThat(problems.errors()).isEmpty();
        assertThat(List.of(job.name(), job.type(), job.priority(), job.datacenters(), job.nodePool()))
                .containsExactly("shop", JobType.SERVICE, 50, List.of("*"), "default");
        assertThat(group.restartPolicy())
                .isEqualTo(task.restartPolicy())
                .isEqualTo(new RestartPolicy(
                        2, Duration.ofMinutes(30), Duration.ofSeconds(15), RestartPolicy.Mode.FAIL, false));
        assertThat(List.of(
                        group.count(),
                        group.update().maxParallel(),
                        task.resources().cpu(),
                        task.resources().memoryMb()))
                .containsExactly(1, 1, 100, 300);
    }

    @Test
    void aBatchJobHasItsOwnDefaultsAndNoDeployments() {
        TaskGroup group = read("'Type': 'batch',", "", "").taskGroups().getFirst();
        assertThat(group.update()).isNull();
        assertThat(group.restartPolicy().attempts()).isEqualTo(3);
        assertThat(group.reschedulePolicy().attempts()).isEqualTo(1);
    }

    @Test
    void innerBlocksInheritWhatTheyDoNotSet() {
        TaskGroup group = read(
                        "'Update': {'MaxParallel': 4, 'Canary': 1},",
                        "'Update': {'Canary': 2}, 'RestartPolicy': {'Attempts': 7},",
                        "'RestartPolicy': {'Mode': 'delay'},")
                .taskGroups()
                .getFirst();
        assertThat(List.of(group.update().maxParallel(), group.update().canary()))
                .containsExactly(4, 2);
        assertThat(group.tasks().getFirst().restartPolicy())
                .extracting(RestartPolicy::attempts, RestartPolicy::mode)
                .containsExactly(7, RestartPolicy.Mode.DELAY);
    }

    @Test
    void aPolicyIsEnabledHorizontalAndStartsAtTheGroupsCount() {
        assertThat(read("", "'Count': 2, 'Scaling': {'Max': 5},", "")
                        .taskGroups()
                        .getFirst()
                        .scaling())
                .extracting(ScalingPolicy::enabled, ScalingPolicy::type, ScalingPolicy::min)
                .containsExactly(true, "horizontal", 2L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"service", "batch", "system", "sysbatch"})
    void aJobAsTheApiShowsItCanBeSubmittedAgainUnchanged(String type) {
        Job job = read("'Type': '" + type + "',", "'Networks': [{'DynamicPorts': [{'Label': 'http'}]}],", "");
        assertThat(JobReader.read(Json.parse(Json.bytes(job)), problems)).isEqualTo(job);
        assertThat(problems.errors()).isEmpty();
        assertThat(problems.warnings()).isEmpty();
    }

    @Test
    void anUnknownKeyIsAWarningWithASuggestion() {
        read("", "'Cuont': 3,", "");
        assertThat(problems.errors()).isEmpty();
        assertThat(problems.warnings())
                .containsExactly("TaskGroups[0].Cuont: unknown key, ignored; did you mean \"Count\"?");
    }

    @Test
    void tokensForOtherSystemsAreNeverKept() {
        assertThat(Json.MAPPER.writeValueAsString(read("'VaultToken': 'hush',", "", "")))
                .doesNotContain("hush");
        assertThat(problems.warningText()).contains("VaultToken").doesNotContain("hush");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', nullValues = "none", textBlock = """
            'Priority': 5000,  | `` | `` | Priority: must be between 1 and 100
            'Type': 'cron',    | `` | `` | Type: must be one of service, batch, system, sysbatch
            'Periodic': {'Spec': '@daily'}, | `` | `` | Periodic: only batch
            `` | 'Count': -1,                         | `` | TaskGroups[0].Count: cannot be negative
            `` | 'Count': 100001,                     | `` | TaskGroups[0].Count: must be between 0 and 100000
            `` | 'Scaling': {'Min': 1},               | `` | TaskGroups[0].Scaling.Max: is missing
            `` | 'Scaling': {'Max': 'ten'},           | `` | TaskGroups[0].Scaling.Max: must be a whole number
            `` | 'Count': 5, 'Scaling': {'Min': 2, 'Max': 4}, | `` | TaskGroups[0].Count: 5 is greater
            `` | 'RestartPolicy': {'Attempts': 9999}, | `` | TaskGroups[0].RestartPolicy: 9999 attempts
            `` | 'Update': {'AutoPromote': true},     | `` | TaskGroups[0].Update.AutoPromote: needs a canary
            `` | 'Networks': [{'DynamicPorts': [{'Label': 'a'}, {'Label': 'a'}]}], | `` | TaskGroups[0].Networks[0].DynamicPorts[1].Label: port label "a" is defined twice
            `` | `` | 'Resources': {'MemoryMB': 1},   | TaskGroups[0].Tasks[0].Resources.MemoryMB: a task needs at least 10
            `` | 'Services': [{'Name': '${GROUP_NAME}'}], | `` | TaskGroups[0].Services[0].Name: the job sets no variable "GROUP_NAME" that a group's service can use; did you mean "NOMAD_GROUP_NAME"?
            `` | 'Services': [{'AddressMode': 'alloc_ipv6'}], | `` | TaskGroups[0].Services[0].AddressMode: alloc_ipv6 is only for
            `` | 'Disconnect': {}, 'MaxClientDisconnect': 60000000000, | `` | TaskGroups[0].Disconnect: takes the place of
            `` | `` | 'Actions': [{'Name': 'a'}], | TaskGroups[0].Tasks[0].Actions[0].Command: is missing
            `` | `` | 'Identities': [{'Name': 'a'}, {'Name': 'a'}], | TaskGroups[0].Tasks[0].Identities[1].Name: needs a name of its own
            `` | `` | 'KillSignal': 'TERM',           | TaskGroups[0].Tasks[0].KillSignal: unknown signal "TERM"; did you mean "SIGTERM"?
            `` | `` | 'Vault': {'Namespace': 'a b'},  | TaskGroups[0].Tasks[0].Vault.Namespace: must be at most 256 ASCII
            """)
    void oneMistakeIsOneProblemUnderItsPath(String inJob, String inGroup, String inTask, String expected) {
        read(inJob, inGroup, inTask);
        assertThat(problems.errors()).singleElement().asString().startsWith(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a b", "..", "a//b", "a/", "a\\nb"})
    void anIdThatCouldNotBeAddressedIsRefused(String id) {
        JobReader.read(Json.parse(("{\"ID\": \"" + id + "\"}").getBytes(StandardCharsets.UTF_8)), problems);
        assertThat(problems.errors()).anyMatch(problem -> problem.startsWith("ID: "));
    }

    private Job read(String inJob, String inGroup, String inTask) {
        String json = """
                {'ID': 'shop', %s 'TaskGroups': [{'Name': 'web', %s 'Tasks': [
                  {'Name': 'main', %s 'Driver': 'raw_exec', 'Config': {'command': '/bin/true'}}]}]}
                """.formatted(inJob, inGroup, inTask);
        return JobReader.read(Json.parse(json.replace('\'', '"').getBytes(StandardCharsets.UTF_8)), problems);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `` | 'KillTimeout': 30, | TaskGroups[0].Tasks[0].KillTimeout: is 30 nanoseconds; if seconds are meant, write "30s"
            'Update': {'MinHealthyTime': 10}, | `` | TaskGroups[0].Update.MinHealthyTime: is 10 nanoseconds
            `` | 'RestartPolicy': {'Attempts': 9999}, | TaskGroups[0].Tasks[0].RestartPolicy: 9999 attempts
            `` | 'RestartPolicy': {'Interval': 1000000000}, | TaskGroups[0].Tasks[0].RestartPolicy.Interval: must be at least 5s
            `` | 'Env': {'A': '${B}', 'B': '${A}'}, | TaskGroups[0].Tasks[0].Env: "A" is not filled into "B": they refer to each other in a circle
            `` | 'Services': [{'Name': '${HOST}', 'Provider': 'nomad'}], | TaskGroups[0].Tasks[0].Services[0].Name: the job sets no variable "HOST"
            'Disconnect': {'Reconcile': 'keep_original'}, | `` | TaskGroups[0].Disconnect.Reconcile: has no effect without lost_after
            'Disconnect': {'LostAfter': 60000000000, 'Replace': false}, | `` | TaskGroups[0].Disconnect.LostAfter: has no effect with replace = false
            """)
    void whatIsUnlikelyToBeMeantIsOneWarning(String inGroup, String inTask, String expected) {
        read("", inGroup, inTask);

        assertThat(problems.errors()).isEmpty();
        assertThat(problems.warnings()).singleElement().asString().startsWith(expected);
    }

    @Test
    void aServicesNameMayHoldWhatAnAgentFillsIn() {
        String service =
                "'Services': [{'Provider': 'nomad', 'Name': '${JOB}-${NOMAD_ALLOC_INDEX}-${meta.rack}-${NOMAD_META_MY_KEY}%s'}],";

        read(
                "'Meta': {'my-key': 'a'},",
                service.formatted(""),
                "'Env': {'E': 'e'}, " + service.formatted("${E}${NOMAD_TASK_NAME}"));

        assertThat(problems.errorText() + problems.warningText()).isEmpty();
    }

    @Test
    void aWholeNumberInAFreeFormBlockIsTheSameHoweverItIsWritten() {
        String scaling = "'Scaling': {'Max': 1, 'Policy': {'a': [%s]}},";
        Job floats = read("", scaling.formatted("80.0, 8.589934592e+09, 0.5, 1e30"), "");

        assertThat(floats).isEqualTo(read("", scaling.formatted("80, 8589934592, 0.5, 1e30"), ""));
        assertThat(floats.taskGroups().getFirst().scaling().policy())
                .containsEntry("a", List.of(80, 8_589_934_592L, 0.5, 1e30));
    }

    @Test
    void aNullInAVaultBlockIsNoChangeAndKeepsTheBlock() {
        Job plain = read("", "", "'Vault': {'Env': true},");

        assertThat(read("", "", "'Vault': {'Env': true, 'Policies': null},")).isEqualTo(plain);
        assertThat(read("", "", "'Vault': {'Env': null, 'Policies': null},")).isEqualTo(plain);
    }

    @Test
    void aCheckInheritsFromItsService() {
        String service =
                "'Services': [{'OnUpdate': 'ignore_warnings', 'CheckRestart': {'Limit': 4}, 'Checks': [{'Type': 'tcp'}]}],";

        assertThat(read("", service, "")
                        .taskGroups()
                        .getFirst()
                        .services()
                        .getFirst()
                        .checks()
                        .getFirst())
                .returns(Service.OnUpdate.IGNORE_WARNINGS, ServiceCheck::onUpdate)
                .returns(4, check -> check.checkRestart().limit());
    }

    @Test
    void referencesThatMultiplyOrGoTooDeepStopAtTheirLimits() {
        for (String pattern : List.of("${V%1$d}${V%1$d}${V%1$d}", "${V%d}")) {
            Map<String, String> chain = new HashMap<>(Map.of("V5000", "end"));
            IntStream.range(0, 5_000).forEach(n -> chain.put("V" + n, pattern.formatted(n + 1)));
            List<String> said = new ArrayList<>();

            Map<String, String> values = VariableReferences.resolve(chain, _ -> Optional.empty(), said::add);

            assertThat(values.values().stream().mapToLong(String::length).sum()).isLessThan(500_000);
            assertThat(said).anyMatch(it -> it.contains("references can"));
        }
    }
}
