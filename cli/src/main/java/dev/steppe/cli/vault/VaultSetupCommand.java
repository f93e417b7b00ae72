package dev.steppe.cli.vault;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.spec.RSAPublicKeySpec;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "setup",
        description = "Print, as a script, the auth method, role and policy that let each job read its own secrets.")
final class VaultSetupCommand extends ApiCommand {
    @Option(names = "-apply", description = "Make them, in the Vault of VAULT_ADDR, VAULT_TOKEN and VAULT_CACERT.")
    private boolean apply;

    @Option(names = "-yes", description = "With -apply, replace the settings of an auth method that exists.")
    private boolean yes;

    @Option(names = "-auth-path", description = "The agents' --vault-auth-path. Default: jwt-nomad.")
    private String authPath = VaultSetupPlan.DEFAULT_AUTH_PATH;

    @Option(names = "-role", description = "Default: nomad-workloads.")
    private String role = "nomad-workloads";

    @Option(names = "-kv", description = "Where the key-value store, of version 2, is mounted. Default: secret.")
    private String store = "secret";

    @Option(names = "-jwks-url", description = "Where Vault, from 1.2 on, can fetch /.well-known/jwks.json.")
    private @Nullable String jwksUrl;

    @Option(
            names = "-gateway-ca",
            paramLabel = "<file>",
            description = "The CA that Vault trusts when it fetches keys.")
    private @Nullable String gatewayCa;

    @Override
    protected int run(CommandContext context) throws IOException {
        VaultSetupPlan plan = new VaultSetupPlan(
                name("-auth-path", authPath), name("-role", role), name("-kv", store), trust(context));
        if (!apply) {
            return context.show(
                    plan.toJson("ACCESSOR"), () -> context.terminal().out().println(plan.script()));
        }
        VaultAdminClient vault = new VaultAdminClient(context.terminal().environment());
        JsonNode method = method(vault, plan);
        if (method.isMissingNode()) {
            vault.call("sys/auth/" + plan.authPath(), Json.object().put("type", "jwt"));
            method = method(vault, plan);
        } else if (!yes) {
            context.confirm(
                    "Vault has auth/%s already, and another cluster may log in there. Replace its keys, and the role %s?"
                            .formatted(plan.authPath(), plan.role()));
        }
        String accessor = method.path("accessor").asString("");
        vault.call(plan.configPath(), plan.config());
        vault.call("sys/policy/" + plan.policyName(), Json.object().put("policy", plan.policy(accessor)));
        vault.call(plan.rolePath(), plan.roleBody());
        return context.showDone(
                plan.toJson(accessor),
                "Tasks can log in at auth/%s as %s, and read %s/NAMESPACE/JOB and what is below it."
                        .formatted(plan.authPath(), plan.role(), plan.store()));
    }

    private static JsonNode method(VaultAdminClient vault, VaultSetupPlan plan) throws IOException {
        return vault.call("sys/auth", null).path("data").path(plan.authPath() + "/");
    }

    private ObjectNode trust(CommandContext context) throws IOException {
        ObjectNode config = Json.object();
        config.putArray("jwt_supported_algs").add("RS256");
        Optional<String> url = Optional.ofNullable(jwksUrl)
                .or(() -> context.client()
                        .find(new ApiPath("/.well-known/openid-configuration", Map.of()))
                        .map(discovery -> discovery.path("issuer").asString("")));
        if (url.isPresent()) {
            String source = jwksUrl == null ? "oidc_discovery" : "jwks";
            config.put(source + "_url", url.get());
            return gatewayCa == null
                    ? config
                    : config.put(source + "_ca_pem", context.terminal().readText(gatewayCa));
        } else if (gatewayCa != null) {
            throw new CommandFailedException("-gateway-ca needs -jwks-url, or schedulers that have --oidc-issuer");
        }
        context.client()
                .get(new ApiPath("/.well-known/jwks.json", Map.of()))
                .path("keys")
                .forEach(key -> config.withArray("jwt_validation_pubkeys").add(pem(key)));
        context.warn(
                "Vault gets today's keys, so run this again after each rotation. It would follow rotations by itself"
                        + " with -jwks-url, or if the schedulers had --oidc-issuer.");
        return config;
    }

    private static String pem(JsonNode key) {
        try {
            byte[] encoded = KeyFactory.getInstance("RSA")
                    .generatePublic(new RSAPublicKeySpec(number(key.path("n")), number(key.path("e"))))
                    .getEncoded();
            return "-----BEGIN PUBLIC KEY-----\n"
                    + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(encoded)
                    + "\n-----END PUBLIC KEY-----\n";
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            throw new CommandFailedException("the cluster publishes a key that is not an RSA key");
        }
    }

    private static BigInteger number(JsonNode text) {
        return new BigInteger(1, Base64.getUrlDecoder().decode(text.asString("")));
    }

    private static String name(String option, String given) {
        String name = given.replaceAll("^/+|/+$", "");
        if (!name.matches("\\w[\\w./-]{0,127}") || name.contains("..")) {
            throw new CommandFailedException(
                    option + " takes at most 128 letters, digits, \"_\", \"-\", \".\" and \"/\"");
        }
        return name;
    }
}
