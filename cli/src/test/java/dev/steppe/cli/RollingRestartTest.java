package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RollingRestartTest {
    private static final String JOB =
            "{'ID':'web','Type':'service','TaskGroups':[{'Name':'g','Count':2,'Update':{'MinHealthyTime':0},'Tasks':[{'Name':'t'}]}]}";

    @AutoClose
    private final ScriptedGateway gateway = new ScriptedGateway();

    @BeforeEach
    void twoRunningAllocations() {
        gateway.on("GET /v1/job/web", 200, JOB).on("GET /v1/job/web/evaluations", 200, "[]");
        listing("running", 0, 0);
        for (String id : List.of("a", "b")) {
            gateway.on("GET /v1/allocation/" + id, 200, allocation(id, "running", 0));
        }
        gateway.on("PUT /v1/client/allocation/b/restart", 200, "{}");
    }

    @Test
    void theNextRestartWaitsUntilTheLastIsBack() {
        gateway.on("PUT /v1/client/allocation/a/restart", 200, "{}");
        listing("running", 0, 0);
        listing("running", 1, 0);
        listing("running", 1, 1);
        ScriptedGateway.Result result = gateway.run("job", "restart", "web", "-t", "{{.Restarted}}");
        assertThat(result.out()).as(result.err()).isEqualTo("[a b]\n");
        assertThat(gateway.requests.stream()
                        .map(it -> it.line().split("\\?", -1)[0])
                        .filter(it -> it.matches(".*/(restart|allocations)")))
                .containsExactly(
                        "GET /v1/job/web/allocations",
                        "PUT /v1/client/allocation/a/restart",
                        "GET /v1/job/web/allocations",
                        "GET /v1/job/web/allocations",
                        "PUT /v1/client/allocation/b/restart",
                        "GET /v1/job/web/allocations");
    }

    @Test
    void anAllocationThatFailsEndsTheRollEvenWithYes() {
        gateway.on("PUT /v1/client/allocation/a/restart", 200, "{}");
        listing("failed", 1, 0);
        ScriptedGateway.Result result = gateway.run("job", "restart", "-yes", "web");
        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.out()).contains("Restarted 0 of 2");
        assertThat(gateway.writes()).hasSize(1);
    }

    @Test
    void aLostNodeIsPassedOverOnlyWithYes() {
        gateway.on("PUT /v1/client/allocation/a/restart", 503, "the node is down");
        listing("running", 0, 0);
        listing("running", 0, 1);
        assertThat(gateway.run("job", "restart", "web").out()).contains("Restarted 0 of 2");
        ScriptedGateway.Result result = gateway.run("job", "restart", "-yes", "web");
        assertThat(result.out()).contains("Restarted 1 of 2");
        assertThat(result.err()).contains("the node is down");
        assertThat(result.exit()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-group=h", "-task=u", "-batch-size=0", "-batch-size=101%", "-batch-wait=soon", "-t={{"})
    void aMistakeRestartsNothing(String option) {
        assertThat(gateway.run("job", "restart", "web", option).err()).startsWith("Error: ");
        assertThat(gateway.writes()).isEmpty();
    }

    private void listing(String statusOfA, int restartsOfA, int restartsOfB) {
        gateway.on(
                "GET /v1/job/web/allocations",
                200,
                "[" + allocation("a", statusOfA, restartsOfA) + "," + allocation("b", "running", restartsOfB) + "]");
    }

    private static String allocation(String id, String status, int restarts) {
        return "{'ID':'%1$s','Name':'%1$s','JobID':'web','TaskGroup':'g','DesiredStatus':'run','ClientStatus':'%2$s','TaskStates':{'t':{'State':'running','Restarts':%3$d}}}"
                .formatted(id, status, restarts);
    }
}
