package dev.steppe.cli.migration.importer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class VaultPolicyTest {
    @Test
    void theClosestRuleOfAllThePoliciesDecides() {
        VaultPolicy policy = VaultPolicy.parse(List.of("""
                path "kv/*" { capabilities = ["read"] }
                path "kv/+/root" { capabilities = ["update"] }
                path "kv/both" { policy = "write" }
                """, """
                {"path": {"kv/both": {"capabilities": ["deny"]}, "old/a.b": {"policy": "read"}}}
                """));

        assertThat(List.of("kv/a", "kv/a/b/root", "old/a.b")).allMatch(path -> policy.allows("read", path));
        assertThat(List.of("kv/a/root", "kv/both", "old/aXb", "old/a.b/c", "kvx"))
                .noneMatch(path -> policy.allows("read", path));
        assertThat(policy.allows("list", "kv/a/")).isFalse();
    }
}
