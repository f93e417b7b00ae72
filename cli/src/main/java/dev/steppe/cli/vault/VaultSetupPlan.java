package dev.steppe.cli.vault;

import dev.steppe.model.json.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The auth method, policy and role that let each job read its own secrets. The names must be safe in a shell.
 *
 * @param config tells the auth method which keys to trust
 */
record VaultSetupPlan(String authPath, String role, String store, ObjectNode config) {
    static final String DEFAULT_AUTH_PATH = "jwt-nomad";

    /** A policy names its auth method, so each method needs one of its own. */
    String policyName() {
        return authPath.equals(DEFAULT_AUTH_PATH) ? role : role + "-" + authPath.replace('/', '-');
    }

    String configPath() {
        return "auth/" + authPath + "/config";
    }

    String rolePath() {
        return "auth/" + authPath + "/role/" + role;
    }

    String policy(String accessor) {
        String job =
                "{{identity.entity.aliases.%1$s.metadata.nomad_namespace}}/{{identity.entity.aliases.%1$s.metadata.nomad_job_id}}"
                        .formatted(accessor);
        return """
                path "%1$s/data/%2$s" { capabilities = ["read"] }
                path "%1$s/data/%2$s/*" { capabilities = ["read"] }
                path "%1$s/metadata/%2$s/*" { capabilities = ["list"] }
                """.formatted(store, job);
    }

    ObjectNode roleBody() {
        // Logins with the same user_claim share their metadata, and only sub tells a job from its namesake in another
        // namespace.
        ObjectNode body = Json.object().put("role_type", "jwt").put("user_claim", "sub");
        body.putArray("bound_audiences").add("vault.io");
        body.putObject("claim_mappings")
                .put("nomad_namespace", "nomad_namespace")
                .put("nomad_job_id", "nomad_job_id")
                .put("nomad_task", "nomad_task");
        // Vault 1.1 knows only the names without the prefix, and skips the others without a word.
        for (String prefix : new String[] {"", "token_"}) {
            body.put(prefix + "period", "1h").putArray(prefix + "policies").add(policyName());
        }
        return body;
    }

    String script() {
        return """
                #!/bin/sh
                set -eu
                accessor() { vault auth list | awk '$1 == "%1$s/" { print $3 }'; }
                [ -n "$(accessor)" ] || vault auth enable -path=%1$s jwt
                ACCESSOR=$(accessor)

                vault write %2$s - <<'END'
                %3$s
                END

                vault policy write %4$s - <<END
                %5$sEND

                vault write %6$s - <<'END'
                %7$s
                END""".formatted(
                        authPath,
                        configPath(),
                        pretty(config),
                        policyName(),
                        policy("${ACCESSOR}"),
                        rolePath(),
                        pretty(roleBody()));
    }

    JsonNode toJson(String accessor) {
        ObjectNode json = Json.object().put("AuthPath", authPath).put("RoleName", role);
        json.set("Config", config);
        json.set("Role", roleBody());
        return json.put("PolicyName", policyName()).put("Policy", policy(accessor));
    }

    private static String pretty(JsonNode json) {
        return Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(json);
    }
}
