package dev.steppe.scheduler.workload.vault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.scheduling.place.feasibility.AllocationResourceRequest;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VaultUseCheckTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();

    private static Job job(String vault, String template) {
        return JobReader.read("""
                {"ID": "shop", "TaskGroups": [{"Name": "web", "Tasks": [{"Name": "main", "Driver": "raw_exec",
                  "Config": {"command": "/bin/true"}, "Vault": %s, "Templates": [{"DestPath": "a", "EmbeddedTmpl": %s}]}]}]}
                """.formatted(vault, Json.MAPPER.writeValueAsString(template)));
    }

    private Problems check(String vault, String template) {
        Problems problems = new Problems();
        new VaultUseCheck(writer::state, new AclResolver(new AclMode(false), writer))
                .check(job(vault, template), problems);
        return problems;
    }

    private Node addNode(String name, String cluster) {
        Node node = SampleData.node(name).withAttributes(Map.of(Vault.nodeAttribute(cluster), "http://vault"));
        writer.change(tx -> tx.put(node));
        return node;
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ with secret "kv/data/shop/db" }}{{ end }} => reads the variable "vault/kv/shop/db", which the task may read
            {{ if false }}{{ else }}{{ ("kv/a.b" | secret).Data.x }}{{ end }} => reads the variable "vault/kv/a.b"
            {{ $p := printf "kv/%s/%s" (env "NOMAD_NAMESPACE") (env "NOMAD_JOB_ID") }}{{ secret $p }} => "vault/kv/default/shop"
            {{ define "a" }}{{ secrets "kv/metadata/shop" }}{{ end }} => lists the variable "vault/kv/shop/*"
            {{ range $p := secrets "kv" }}{{ secret $p }}{{ end }} => known only at rendering
            {{ secret "database/creds/app" }} => it needs a real Vault
            secret => gets no VAULT_TOKEN
            """)
    void withoutVaultItSaysWhichVariablesAreRead(String template, String said) {
        addNode("a", "other");
        Problems problems = check("{\"Role\": \"r\"}", template);
        assertThat(problems.warningText()).contains(said);
        assertThat(problems.errors()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ pkiCert "pki/issue/web" "common_name=a" }} => pkiCert "pki/issue/web" needs a real Vault
            {{ secret (key "path") "password=hunter2" }} => secret needs a real Vault, since it writes
            {{ secret "kv/a?version=1" }} => asks for a version
            {{ secret "kv/metadata/a" }} => history
            """)
    void whatNeedsARealVaultIsRefusedUntilANodeHasOne(String template, String said) {
        assertThat(check("{\"Role\": \"r\"}", template).errors()).as("no nodes").isEmpty();
        addNode("a", "other");
        assertThat(check("{\"Role\": \"r\"}", template).errorText())
                .contains(said)
                .doesNotContain("hunter2");
        addNode("a", "default");
        Problems problems = check("{\"Role\": \"r\"}", template);
        assertThat(problems.errorText() + problems.warningText()).isEmpty();
    }

    @Test
    void withVaultItNamesAMissingBlockAndTheNodesThatLackIt() {
        addNode("a", "default");
        addNode("b", "other");
        assertThat(check("null", "{{ secret `a/b` }}").warningText()).contains("give the task a vault block");
        assertThat(check("{\"Role\": \"r\"}", "a").warningText()).contains("1 of the nodes have no --vault-address");
        assertThat(check("null", "a secret").warnings()).isEmpty();
    }

    @Test
    void aNamedClusterIsNeededOnTheNode() {
        Node plain = addNode("a", "default");
        String block = "{\"Cluster\": \"pci\"}";
        assertThat(check(block, "a").errorText()).contains("no node knows the Vault cluster \"pci\"");
        Node fit = addNode("b", "pci");
        assertThat(check(block, "a").errors()).isEmpty();

        Job job = job(block, "a");
        NodeFeasibilityFilters filters = new NodeFeasibilityFilters(
                job,
                job.taskGroups().getFirst(),
                new AllocationResourceRequest(job.taskGroups().getFirst(), "global", false));
        assertThat(filters.vetoesOf(plain)).anyMatch(veto -> veto.toString().contains("pci"));
        assertThat(filters.vetoesOf(fit)).noneMatch(veto -> veto.toString().contains("pci"));
    }
}
