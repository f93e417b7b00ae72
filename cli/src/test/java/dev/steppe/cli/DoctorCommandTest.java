package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DoctorCommandTest {
    private static final String DOCTOR = "GET /v1/steppe/doctor";
    private static final String WELL = "{'Findings': [{'Check': 'acl', 'Severity': 'ok', 'Summary': 'ACLs are on'}]}";

    @AutoClose
    private final ScriptedGateway gateway = new ScriptedGateway();

    @Test
    void aHealthyClusterPassesThoughANodeThatIsDownRanAnotherRelease() {
        healthy().on(DOCTOR, 200, WELL);
        releases("{'Release': '2', 'Up': true}, {'Release': '1', 'Up': false}");

        assertThat(gateway.run("doctor"))
                .satisfies(it -> assertThat(it.out()).contains("ACLs are on").doesNotContain("Fix"))
                .extracting("exit")
                .isEqualTo(0);
    }

    @Test
    void mixedReleasesAreAWarning() {
        healthy().on(DOCTOR, 200, WELL);
        releases("{'Release': '2', 'Up': true}, {'Release': '1', 'Up': true}");

        assertThat(gateway.run("doctor"))
                .satisfies(it -> assertThat(it.out()).contains("1 on 1, 1 on 2", "Fix: Upgrade"))
                .extracting("exit")
                .isEqualTo(2);
    }

    @Test
    void aClusterWithNoLeaderStillGetsItsCauseAndAFix() {
        gateway.on("GET /v1/agent/health", 500, "{'server': {'ok': false, 'message': 'Redis failed'}}");

        assertThat(gateway.run("doctor"))
                .satisfies(it -> assertThat(it.out()).contains(" Redis failed\n", "Fix: Start"))
                .extracting("exit")
                .isEqualTo(1);
    }

    @Test
    void aLimitedTokenIsToldWhatItNeeds() {
        healthy().on(DOCTOR, 403, "Permission denied");

        assertThat(gateway.run("doctor").out()).contains("may read operator and node");
    }

    private ScriptedGateway healthy() {
        return gateway.on("GET /v1/agent/health", 200, "{}");
    }

    private void releases(String members) {
        gateway.on(
                "GET /v1/steppe/cluster/upgrade",
                200,
                "{'FeatureVersion': 2, 'LatestFeatureVersion': 2, 'Members': [" + members + "]}");
    }
}
