package dev.steppe.agent.hooks.vault;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class VaultTaskHookTest {
    private static final String LOGIN = "auth/jwt-nomad/login";
    private static final String RENEW = "auth/token/renew-self";
    private static final String SHOW = "echo $VAULT_TOKEN $(cat local/out); " + TestAssignments.IDLE;

    private MockVault vault;
    private MockVault other;
    private AgentTestHarness rig;
    private String id;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        vault = new MockVault();
        other = new MockVault();
        rig = new AgentTestHarness(
                home,
                "--vault-address",
                vault.url() + "/",
                "--vault-cluster",
                "pci=" + other.url(),
                "--vault-poll-interval",
                "1s");
    }

    @AfterAll
    void stop() {
        rig.close();
        vault.close();
        other.close();
    }

    @BeforeEach
    void allowLogins() {
        vault.reset();
        lastFor(3600);
    }

    @AfterEach
    void stopTask() {
        rig.scheduler().stop(id);
        rig.scheduler().await(id, report -> report.status().ended());
    }

    private static String auth(int number, int seconds) {
        return "200 {'auth': {'client_token': 'token-%d', 'renewable': true, 'lease_duration': %d}}"
                .formatted(number, seconds);
    }

    private void lastFor(int seconds) {
        vault.answer(LOGIN, number -> auth(number, seconds));
        vault.answer(RENEW, _ -> auth(0, seconds));
    }

    private void leaseCredentials(int seconds) {
        vault.answer(
                "db/creds/app",
                number ->
                        "200 {'lease_id': 'lease-%d', 'renewable': true, 'lease_duration': %d, 'data': {'user': 'user-%1$d'}}"
                                .formatted(number, seconds));
        vault.answer("sys/leases/renew", _ -> "200 {'lease_duration': " + seconds + "}");
    }

    private void put(String script, String block, String template, String fields) {
        ObjectNode task = TestAssignments.task("main", script, "'Vault': {'Env': true, " + block + "}" + fields);
        task.putArray("Templates")
                .add(TestAssignments.object("'DestPath': 'local/out', 'Splay': 0")
                        .put("EmbeddedTmpl", template + "\n"));
        id = rig.scheduler().put(TestAssignments.service("", task));
    }

    private void put(String template) {
        put(SHOW, "'Role': ''", template, "");
    }

    private String awaitEvent(String words) {
        return rig.scheduler()
                .await(id, report -> report.toString().contains(words))
                .toString();
    }

    private void awaitCalls(String path, int count) {
        until(() -> vault.calls(path), calls -> calls.size() >= count);
    }

    @Test
    void logsInAsItsRoleInItsNamespaceAndClusterAndIsRevokedAtTheEnd() {
        other.answer(LOGIN, number -> auth(number, 3600));
        put(
                "echo $VAULT_TOKEN $VAULT_NAMESPACE; " + TestAssignments.IDLE,
                "'Role': 'cards', 'Namespace': 'team/a', 'Cluster': 'pci'",
                "",
                ", 'Identities': [{'Name': 'vault_pci', 'Audience': ['pci.example']}]");
        rig.output(id, "token-1 team/a\n");
        MockVault.Call login = other.calls(LOGIN).getFirst();
        assertThat(login.namespace()).isEqualTo("team/a");
        assertThat(login.body().path("role").asString()).isEqualTo("cards");
        assertThat(login.body().path("jwt").asString()).startsWith("jwt-vault_pci-");
        assertThat(rig.scheduler().signed().getLast().audience()).containsExactly("pci.example");
        assertThat(vault.calls(LOGIN)).isEmpty();

        rig.scheduler().stop(id);
        until(() -> other.calls("auth/token/revoke-self"), calls -> calls.size() == 1);
    }

    @Test
    void aLeaseIsRenewedAndItsSecretIsReadAgainBeforeItEnds() {
        leaseCredentials(3);
        vault.answer("sys/leases/renew", number -> "200 {'lease_duration': " + (number < 2 ? 3 : 1) + "}");
        put("{{ with secret `db/creds/app` }}{{ .Data.user }} {{ .LeaseID }}{{ end }}");
        assertThat(rig.output(id, "user-2")).startsWith("token-1 user-1 lease-1\ntoken-1 user-2 lease-2\n");
        assertThat(vault.calls("sys/leases/renew").subList(0, 2))
                .allMatch(call -> call.body().path("lease_id").asString().equals("lease-1"));
    }

    @Test
    void aTokenNearItsLongestLifeIsReplacedAlongWithItsLeases() {
        leaseCredentials(3600);
        vault.answer(LOGIN, number -> auth(number, number == 1 ? 3 : 3600));
        put("{{ (secret `db/creds/app`).Data.user }} {{ env `VAULT_TOKEN` }}");
        rig.output(id, "token-1");
        vault.answer(RENEW, _ -> auth(0, 1));
        assertThat(rig.output(id, "token-2 user-2 token-2\n")).startsWith("token-1 user-1 token-1\n");
        assertThat(vault.calls("db/creds/app")).map(MockVault.Call::token).containsExactly("token-1", "token-2");
    }

    @Test
    void aNewTokenIsInItsFileWhenTheTaskIsSignalled() {
        vault.answer(LOGIN, number -> auth(number, number == 1 ? 2 : 3600));
        vault.answer(RENEW, _ -> auth(0, 2));
        put(
                "trap 'cat secrets/vault_token' USR1; echo up; " + TestAssignments.LOOP,
                "'ChangeMode': 'signal', 'ChangeSignal': 'SIGUSR1'",
                "",
                "");
        rig.output(id, "up");
        vault.answer(RENEW, _ -> "403 {}");
        assertThat(rig.output(id, "token-2")).isEqualTo("up\ntoken-2");
    }

    @Test
    void aTokenThatMayExpireIsLeftAloneUntilTheTaskStartsAgain() throws IOException {
        lastFor(1);
        vault.answer("kv/a", _ -> "200 {'data': {'a': 'b'}}");
        put(SHOW, "'AllowTokenExpiration': true", "{{ (secret `kv/a`).Data.a }}", "");
        awaitCalls("kv/a", 3); // two polls outlast the token
        assertThat(vault.calls(RENEW)).isEmpty();
        assertThat(vault.calls(LOGIN)).hasSize(1);
        rig.call("PUT", "/v1/client/allocation/" + id + "/restart", "{}");
        rig.output(id, "token-2 b");
    }

    @Test
    void aNewAgentGoesOnWithTheTokenAndLeasesWhichTheTaskCannotRead() throws IOException {
        leaseCredentials(3600);
        put("{{ (secret `db/creds/app`).Data.user }}");
        rig.output(id, "token-1 user-1");
        Path session = rig.file(id, "main/secrets/.vault-session");
        until(() -> Files.exists(session) ? Files.size(session) : 0, size -> size > 400);
        assertThat(Files.readString(session, StandardCharsets.ISO_8859_1)).doesNotContain("token-1", "user-1");
        rig.leave();
        rig.start();
        awaitCalls("sys/leases/renew", 1);
        rig.call("PUT", "/v1/client/allocation/" + id + "/restart", "{}");
        rig.output(id, "token-1 user-1\ntoken-1 user-1\n");
        assertThat(vault.calls(LOGIN)).hasSize(1);
        assertThat(vault.calls("db/creds/app")).hasSize(1);
    }

    @Test
    void aSealedVaultHoldsBackANewTaskButLetsOneThatRanRestart() throws IOException {
        AtomicInteger version = new AtomicInteger(1);
        vault.answer("kv/a", _ -> "200 {'lease_duration': 2764800, 'data': {'v': " + version + "}}");
        vault.setSealed(true);
        put("v{{ (secret `kv/a`).Data.v }}");
        awaitEvent("Waiting for a Vault token: Vault at " + vault.url() + " is sealed");
        vault.setSealed(false);
        rig.output(id, "token-1 v1\n");

        vault.setSealed(true);
        awaitEvent("The task keeps the secrets that it has");
        rig.call("PUT", "/v1/client/allocation/" + id + "/restart", "{}");
        rig.output(id, "token-1 v1\ntoken-1 v1\n");
        version.set(2);
        vault.setSealed(false);
        rig.output(id, "token-1 v2\n");
    }

    @Test
    void aWriteWaitsForItsArgumentsAndItsRefusalShowsNoneOfThem() {
        vault.answer("transit/encrypt/a", _ -> "400 {'errors': ['hunter2 is not base64']}");
        vault.answer("db/creds/b", _ -> "500 {'errors': ['CREATE USER WITH PASSWORD hunter2 failed']}");
        put("{{ secret `transit/encrypt/a` (print `plaintext=` (nomadVar `plain`).text) }}{{ secret `db/creds/b` }}");
        awaitEvent("Missing: variable");
        rig.scheduler().catalog().put("plain", Map.of("text", "hunter2"));
        assertThat(awaitEvent("[hidden] is not base64"))
                .contains("answered 500")
                .doesNotContain("hunter2");
        assertThat(vault.calls("transit/encrypt/a"))
                .allMatch(call -> call.body().path("plaintext").asString().equals("hunter2"));
    }

    @Test
    void aRefusedLoginIsNamedAndTriedAgainWithAFreshIdentity() {
        vault.answer(LOGIN, number -> number < 3 ? "400 {'errors': ['role could not be found']}" : auth(number, 3600));
        put("");
        assertThat(awaitEvent("Task started"))
                .contains("nomad-workloads", "role could not be found", "steppe vault setup");
        List<String> identities = vault.calls(LOGIN).stream()
                .map(call -> call.body().path("jwt").asString())
                .toList();
        assertThat(identities).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void aTemplateThatReadsVaultWithoutABlockSaysSo() {
        id = rig.run(
                TestAssignments.batch(
                        "",
                        TestAssignments.task(
                                "main",
                                "true",
                                "'Templates': [{'DestPath': 'a', 'EmbeddedTmpl': '{{ secret `a/b` }}'}]")),
                ClientStatus.FAILED);
        assertThat(rig.state(id, "main").toString()).contains("give it a vault block");
    }
}
