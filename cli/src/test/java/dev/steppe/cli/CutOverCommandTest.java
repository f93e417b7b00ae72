package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Mistakes and races. Whole moves are tested against a real Nomad, in {@code test_cut_over.py}. */
class CutOverCommandTest {
    private static final String CALLED =
            "{'ID': 'web', 'Type': 'batch', 'ParameterizedJob': {}, 'CreateIndex': %d, %s}";

    @AutoClose
    private final ScriptedGateway nomad = new ScriptedGateway().on("GET /v1/nodes", 200, "[]");

    @AutoClose
    private final ScriptedGateway steppe = new ScriptedGateway().on("GET /v1/nodes", 200, "[]");

    @Test
    void anAddressThatIsNomadsOwnIsRefused() {
        nomad.on("GET /v1/job/web", 200, "{'ID': 'web', 'CreateIndex': 7}");

        assertThat(nomad.run("cut-over", "-from", nomad.address(), "web").err()).contains("same cluster");
        assertThat(changes()).isEmpty();
    }

    @Test
    void aMistypedJobIsRefusedBeforeAnyOtherMoves() {
        bothHaveTheJob("{'Diff': {'Type': 'None'}}");

        assertThat(cutOver("web", "wbe").err()).contains("neither cluster has the job \"wbe\"");
        assertThat(changes()).isEmpty();
    }

    @Test
    void aJobThatWasNotImportedIsRefused() {
        nomad.on("GET /v1/job/web", 200, "{'ID': 'web', 'Type': 'service'}");

        assertThat(cutOver("web").err()).contains("steppe import");
        assertThat(changes()).isEmpty();
    }

    @Test
    void aJobThatSteppeHasNoRoomForIsNotStopped() {
        bothHaveTheJob("{'Diff': {'Type': 'None'}, 'FailedTGAllocs': {'web': {'NodesEvaluated': 0}}}");

        assertThat(cutOver("-stop-first", "web").err()).contains("Steppe cannot place all of it");
        assertThat(changes()).isEmpty();
    }

    @Test
    void nomadsCopyIsNotStartedAgainWhileSteppesMayStillRun() {
        nomad.on("GET /v1/job/web", 200, CALLED.formatted(7, "'Stop': true"));
        steppe.on("GET /v1/job/web", 200, CALLED.formatted(9, "'Stop': false"))
                .on("GET /v1/steppe/job/web/cut-over", 200, "{}")
                .on("DELETE /v1/job/web", 500, "the disk is full");
        theRestIsEmpty("{'Diff': {'Type': 'None'}}");
        steppe.on("PUT /v1/job/web", 500, "the disk is full");

        ScriptedGateway.Result result = cutOver("-use", "nomad", "web");

        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.err()).contains("Undoing the move failed too", "Run this command again");
        assertThat(changes()).containsExactly("PUT /v1/job/web", "DELETE /v1/job/web");
        assertThat(nomad.writes()).as("its plan alone").hasSize(1);
    }

    @Test
    void aJobWhoseOlderVersionStillServesIsNotMoved() {
        nomad.on("GET /v1/job/web", 200, "{'ID': 'web', 'Type': 'service', 'Version': 4, 'CreateIndex': 7}")
                .on(
                        "GET /v1/job/web/allocations",
                        200,
                        "[{'JobVersion': 3, 'DesiredStatus': 'run', 'ClientStatus': 'running'}]");
        steppe.on("GET /v1/job/web", 200, "{'ID': 'web', 'Type': 'service', 'Stop': true}");

        assertThat(cutOver("-stop-first", "web").err()).contains("an older version still serves");
        assertThat(changes()).isEmpty();
    }

    @Test
    void anInterruptedMoveReturnsAtNomadsCountsAndNotThoseOfTheImport() {
        String stopped = "'Stop': true, 'TaskGroups': [{'Name': 'web', 'Count': %d}]";
        nomad.on("GET /v1/job/web", 200, CALLED.formatted(7, stopped.formatted(10)))
                .on("PUT /v1/job/web", 200, "{}");
        steppe.on("GET /v1/job/web", 200, CALLED.formatted(9, stopped.formatted(2)))
                .on("GET /v1/steppe/job/web/cut-over", 200, "{'Back': false}")
                .on("PUT /v1/steppe/job/web/cut-over/end", 200, "{}");
        theRestIsEmpty("{'Diff': {'Type': 'None'}}");

        assertThat(cutOver("-back", "web").exit()).isZero();
        assertThat(nomad.writes().getLast().at("/Job/TaskGroups/0/Count").asInt())
                .isEqualTo(10);
    }

    @Test
    void turnsAreMadeUpForOnlyUntilTheJobWasStartedByHandThoughItWasReleasedSince() {
        nomad.on("GET /v1/job/web", 200, CALLED.formatted(7, "'SubmitTime': 900000000000"))
                .on(
                        "GET /v1/job/web/versions",
                        200,
                        "{'Versions': [{'SubmitTime': 900000000000}, {'SubmitTime': 30000000000}, {'Stop': true}, {}]}");
        steppe.on("GET /v1/job/web", 200, CALLED.formatted(9, "'Stop': true"))
                .on("GET /v1/steppe/job/web/cut-over", 200, "{}")
                .on("PUT /v1/steppe/job/web/cut-over/end", 200, "{}");

        cutOver("web");

        assertThat(steppe.writes().getFirst().path("Until").asString()).isEqualTo("1970-01-01T00:00:31Z");
    }

    private void bothHaveTheJob(String plan) {
        nomad.on("GET /v1/job/web", 200, CALLED.formatted(7, "'Stop': false"));
        steppe.on("GET /v1/job/web", 200, CALLED.formatted(9, "'Stop': true"));
        theRestIsEmpty(plan);
    }

    private void theRestIsEmpty(String plan) {
        for (ScriptedGateway cluster : List.of(nomad, steppe)) {
            cluster.on("PUT /v1/job/web/plan", 200, plan);
            Stream.of("jobs", "job/web/allocations", "job/web/evaluations")
                    .forEach(list -> cluster.on("GET /v1/" + list, 200, "[]"));
        }
    }

    private ScriptedGateway.Result cutOver(String... arguments) {
        return steppe.run(Stream.concat(Stream.of("cut-over", "-from", nomad.address()), Stream.of(arguments))
                .toArray(String[]::new));
    }

    private List<String> changes() {
        return Stream.concat(nomad.requests.stream(), steppe.requests.stream())
                .map(ScriptedGateway.Request::line)
                .filter(line -> !line.startsWith("GET") && !line.contains("/plan"))
                .toList();
    }
}
