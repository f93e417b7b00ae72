package dev.steppe.scheduler.api.rights;

import static dev.steppe.scheduler.api.rights.AclCapability.DESTROY_VARIABLE;
import static dev.steppe.scheduler.api.rights.AclCapability.LIST_VARIABLES;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_NODES;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_VARIABLE;
import static dev.steppe.scheduler.api.rights.AclCapability.SUBMIT_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_NODES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallerPermissionsTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final AclResolver authority = new AclResolver(new AclMode(true), writer);

    @ParameterizedTest
    @CsvSource({"production-web,false", "production-api,true", "team-web,true", "-web,false", "a-b-c,false", "a-c,true"
    })
    void onlyTheClosestRuleApplies(String namespace, boolean allowed) {
        CallerPermissions rights = holding("""
                namespace "*" { policy = "write" }
                namespace "*-web" { policy = "deny" }
                namespace "team-web" { capabilities = ["submit-job"] }
                namespace "a-*-c" { policy = "read" }
                """);
        assertThat(rights.has(SUBMIT_JOB, namespace)).isEqualTo(allowed);
    }

    @Test
    void aServicesOwnRuleComesBeforeItsNamespaces() {
        CallerPermissions rights = holding("""
                namespace "shop" { policy = "read" }
                service_prefix "Public-" { policy = "read" }
                service "vault" { policy = "deny" }
                """);
        assertThat(rights.mayReadService("other", "public-web")).isTrue();
        assertThat(rights.mayReadService("shop", "db")).isTrue();
        assertThat(rights.mayReadService("shop", "VAULT")).isFalse();
        assertThat(rights.mayReadService("other", "db")).isFalse();
    }

    @Test
    void aStarInAKeysRuleIsRefusedSinceItWouldMatchNothing() {
        assertThatThrownBy(() -> AclPolicyRules.parse("key \"app/*\" { policy = \"deny\" }"))
                .hasMessageContaining("use key_prefix");
    }

    @Test
    void betweenEquallyCloseGlobsADenialWins() {
        CallerPermissions rights =
                holding("namespace \"*b\" { policy = \"write\" }", "namespace \"a*\" { policy = \"deny\" }");
        assertThat(rights.has(READ_JOB, "ab")).isFalse();
        assertThat(rights.has(READ_JOB, "cb")).isTrue();
    }

    @Test
    void writeIncludesNeitherExecOnTheNodeNorOverridesNorVariables() {
        CallerPermissions rights = holding("namespace { policy = \"write\" }");
        assertThat(rights.has(AclCapability.ALLOC_EXEC, "default")).isTrue();
        assertThat(rights.has(AclCapability.ALLOC_NODE_EXEC, "default")).isFalse();
        assertThat(rights.has(AclCapability.SENTINEL_OVERRIDE, "default")).isFalse();
        assertThat(rights.has(READ_VARIABLE, "default", "a")).isFalse();
    }

    @Test
    void policiesMayBeJsonAndAddUp() {
        CallerPermissions rights = holding(
                "{\"node\": {\"policy\": \"read\"}, \"namespace\": {\"dev\": {\"policy\": \"read\"}}}",
                "namespace \"dev\" { capabilities = [\"submit-job\"] }");
        assertThat(List.of(
                        rights.has(READ_NODES),
                        rights.has(WRITE_NODES),
                        rights.has(READ_JOB, "dev"),
                        rights.has(SUBMIT_JOB, "dev")))
                .containsExactly(true, false, true, true);
    }

    @Test
    void aVariableRuleNeedsBothItsNamespaceAndItsPath() {
        CallerPermissions rights = holding("""
                namespace "dev-*" { variables {
                  path "app/*" { capabilities = ["read"] }
                  path "app/root" { capabilities = ["deny"] }
                } }
                namespace "dev-secret" { policy = "deny" }
                """);
        assertThat(rights.has(LIST_VARIABLES, "dev-1", "app/db")).isTrue();
        assertThat(rights.has(DESTROY_VARIABLE, "dev-1", "app/db")).isFalse();
        assertThat(rights.has(READ_VARIABLE, "dev-1", "app")).isFalse();
        assertThat(rights.has(READ_VARIABLE, "dev-1", "app/root")).isFalse();
        assertThat(rights.has(READ_VARIABLE, "prod", "app/db")).isFalse();
        assertThat(rights.has(READ_VARIABLE, "dev-secret", "app/db")).isFalse();
        assertThat(Stream.of("dev-1", "dev-secret", "prod").filter(rights::maySeeNamespace))
                .containsExactly("dev-1");
    }

    @Test
    void aChangedPolicyAndAnExpiryTakeEffectAtOnce() {
        assertThat(holding("node { policy = \"read\" }").has(READ_NODES)).isTrue();
        assertThat(holding("node { policy = \"deny\" }").has(READ_NODES)).isFalse();
        writer.advance(Duration.ofHours(1));
        assertThatThrownBy(() -> authority.of("secret", writer.state())).hasMessageContaining("expired");
    }

    @Test
    void aTaskReadsItsOwnVariablesAndThoseThatAreGrantedToIt() {
        String rules = "namespace \"default\" { variables { path \"%s\" { capabilities = [\"read\"] } } }";
        writer.change(tx -> {
            JobVersionWriter.submit(tx, SampleData.job("sh*", 1));
            tx.put(new AclPolicy(
                    "a", "", rules.formatted("of-job"), new AclPolicy.Workload("default", "sh*", "", ""), 0, 0));
            tx.put(new AclPolicy(
                    "b",
                    "",
                    rules.formatted("of-task"),
                    new AclPolicy.Workload("default", "sh*", "web", "main"),
                    0,
                    0));
            tx.put(new AclPolicy(
                    "c",
                    "",
                    rules.formatted("of-sidecar"),
                    new AclPolicy.Workload("default", "sh*", "web", "side"),
                    0,
                    0));
            tx.put(new AclPolicy(
                    "d", "", rules.formatted("of-shop"), new AclPolicy.Workload("default", "shop", "", ""), 0, 0));
        });
        var may = authority.ofTask(SampleData.allocation(writer.state(), "sh*", 0, "node"), "main", writer.state());
        assertThat(List.of(
                        "nomad/jobs",
                        "nomad/jobs/sh*",
                        "nomad/jobs/sh*/web",
                        "nomad/jobs/sh*/web/main",
                        "of-job",
                        "of-task"))
                .allMatch(path -> may.test(READ_VARIABLE, path));
        assertThat(List.of("nomad/jobs/shop", "nomad/jobs/sh*/db", "nomad/jobs/sh*/web/side", "of-sidecar", "of-shop"))
                .noneMatch(path -> may.test(READ_VARIABLE, path));
    }

    @Test
    void aTaskCannotGetAnotherJobsVariablesByClaimingToBelongToIt() {
        writer.change(tx -> Stream.of("shop/dispatch-1", "other")
                .forEach(id -> JobVersionWriter.submit(tx, SampleData.job(id, 1).withParentId("shop"))));
        Allocation launched = SampleData.allocation(writer.state(), "shop/dispatch-1", 0, "node");
        assertThat(Stream.of(
                                launched,
                                launched.withStray(true),
                                SampleData.allocation(writer.state(), "other", 0, "node"))
                        .map(it -> authority.ofTask(it, "main", writer.state()).test(READ_VARIABLE, "nomad/jobs/shop")))
                .containsExactly(true, false, false);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            namespace "a" { capabilities = ["read-jobs"] } | did you mean "read-job"
            namespace "a b" { policy = "read" }            | invalid name
            namespace "a" { variables {} }                 | at least one path
            node { policy = "scale" }                      | one of deny, read, write
            node {}                                        | needs the argument "policy"
            nodes { policy = "read" }                      | did you mean "node"
            """)
    void rulesThatMakeNoSenseAreRefusedWithTheFix(String rules, String hint) {
        assertThatThrownBy(() -> AclPolicyRules.parse(rules))
                .isInstanceOf(Refusal.class)
                .message()
                .containsIgnoringCase(hint);
    }

    private CallerPermissions holding(String... policies) {
        writer.change(tx -> {
            List<String> names = IntStream.range(0, policies.length)
                    .mapToObj(at -> tx.put(new AclPolicy("policy-" + at, "", policies[at], null, 0, 0))
                            .name())
                    .toList();
            tx.put(new AclToken(
                    "id",
                    AclResolver.hash("secret"),
                    "",
                    false,
                    names,
                    List.of(),
                    false,
                    tx.now(),
                    tx.now().plusSeconds(3_600),
                    Duration.ZERO,
                    0,
                    0));
        });
        return authority.of("secret", writer.state());
    }
}
