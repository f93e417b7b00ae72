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
