package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What real clusters do only in a fault. The acceptance tests import from real ones. */
class ImportCommandTest {
    private static final String WRITE = "PUT /v1/steppe/import";
    private static final String CREATED = "[{'Outcome': 'created'}]";

    @AutoClose
    private final ScriptedGateway steppe = new ScriptedGateway();

    @AutoClose
    private final ScriptedGateway nomad = new ScriptedGateway();

    @BeforeEach
    void listOneTokenWithOnePolicy() {
        steppe.environment.put("STEPPE_TOKEN", "for-steppe");
        steppe.environment.put("STEPPE_IMPORT_TOKEN", "for-nomad");
        steppe.on("GET /v1/steppe/import", 200, "[]");
        nomad.on("GET /v1/acl/token/self", 200, "{'Type': 'management'}")
                .on("GET /v1/regions", 200, "['east', 'west']")
                .on("GET /v1/acl/policies", 200, "[{'Name': 'no-prod'}]")
                .on("GET /v1/acl/tokens", 200, "[{'AccessorID': 'ci'}]")
                .on("GET /v1/acl/token/ci", 200, "{'SecretID': 'hush', 'Policies': ['no-prod', 'gone']}");
    }

    private ScriptedGateway.Result run() {
        return steppe.run("import", "-from", nomad.address(), "-from-region", "east");
    }

    private List<String> kindsSent() {
        return steppe.writes().stream()
                .map(it -> it.at("/Objects/0/Key/Kind").asString())
                .toList();
    }

    @Test
    void aBatchWhoseAnswerIsLostIsSentAgain() {
        steppe.on("GET /v1/acl/token/self", 200, "{}")
                .on(WRITE, ScriptedGateway.HANG_UP, "")
                .on(WRITE, 200, CREATED);
        nomad.on("GET /v1/acl/policy/no-prod", 429, "busy").on("GET /v1/acl/policy/no-prod", 200, "{}");

        ScriptedGateway.Result result = run();

        assertThat(result.exit()).isZero();
        assertThat(kindsSent()).containsExactly("acl_policy", "acl_policy", "acl_token");
        assertThat(result.out()).contains("Trying again", "(east, west)").doesNotContain("hush");
        assertThat(nomad.requests)
                .allMatch(it -> it.token().equals("for-nomad") && it.line().matches("GET .*region=east.*"));
        assertThat(steppe.requests).allMatch(it -> it.token().equals("for-steppe"));
    }

    @Test
    void aTokenIsLeftOutWithItsRefusedPolicySinceThatMayDeny() {
        steppe.on("GET /v1/acl/token/self", 200, "{}").on(WRITE, 200, "[{'Outcome': 'refused', 'Reason': 'bad'}]");
        nomad.on("GET /v1/acl/policy/no-prod", 200, "{}");

        assertThat(run().out()).contains("ACL token \"ci\": it names the ACL policy \"no-prod\", which was left out");
        assertThat(kindsSent()).containsExactly("acl_policy");
    }

    @Test
    void aTokenGetsNoRightsFromSteppesOwnPolicyOfTheSameName() {
        steppe.on("GET /v1/acl/token/self", 200, "{}").on(WRITE, 200, "[{'Outcome': 'kept', 'Reason': 'another'}]");
        nomad.on("GET /v1/acl/policy/no-prod", 200, "{}");

        assertThat(run().out()).contains("Steppe's of that name may grant more");
        assertThat(kindsSent()).containsExactly("acl_policy");
    }

    @Test
    void aTokenLosesItsLinkToAPolicyThatNomadHasDeleted() {
        steppe.on("GET /v1/acl/token/self", 200, "{}").on(WRITE, 200, CREATED);
        nomad.on("GET /v1/acl/policy/no-prod", 200, "{}");

        run();

        assertThat(steppe.writes().getLast().at("/Objects/0/Body/Policies")).hasToString("[\"no-prod\"]");
    }

    @Test
    void aFaultOfTheSourceFailsTheRun() {
        steppe.on("GET /v1/acl/token/self", 200, "{}");
        nomad.on("GET /v1/acl/policy/no-prod", 500, "No cluster leader");

        ScriptedGateway.Result result = run();

        assertThat(result.exit()).isOne();
        assertThat(result.out()).contains("No cluster leader");
        assertThat(kindsSent()).isEmpty();
    }

    @Test
    void noTokenIsReadForAClusterWithoutAcls() {
        steppe.on("GET /v1/acl/token/self", 400, "off");

        assertThat(run().out()).contains("ACLs are off in Steppe");
        assertThat(nomad.requests).noneMatch(it -> it.line().contains("/acl/token/ci"));
    }
}
