package dev.steppe.scheduler.security.identity;

import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.node.ObjectNode;

/** Tells anyone how to verify the tokens of tasks. */
@RestController
final class OidcDiscoveryController {
    private static final String JWKS = "/.well-known/jwks.json";

    private final SigningKeyStore keys;
    private final IdentitySettings settings;

    OidcDiscoveryController(SigningKeyStore keys, IdentitySettings settings) {
        this.keys = keys;
        this.settings = settings;
    }

    /** Never empty: a verifier is often set up before the first job, and may not ask again. */
    @GetMapping(JWKS)
    Map<String, Object> jwks(ApiRequest query) {
        keys.active(query.state(), SigningKey.WORKLOAD_IDENTITY, WorkloadTokenSigner::generateKey);
        return Map.of(
                "keys",
                SigningKey.all(query.state(), SigningKey.WORKLOAD_IDENTITY).stream()
                        .map(key -> Json.MAPPER
                                .readValue(key.publicKey(), ObjectNode.class)
                                .put("kid", key.id()))
                        .toList());
    }

    @GetMapping("/.well-known/openid-configuration")
    Map<String, Object> configuration() {
        URI issuer = settings.oidcIssuer();
        if (issuer == null) {
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND,
                    "OIDC discovery is off; start the schedulers with --oidc-issuer and the URL of the gateways, or use "
                            + JWKS);
        }
        return Map.of(
                "issuer", issuer.toString(),
                "jwks_uri", issuer.toString().replaceFirst("/$", "") + JWKS,
                "id_token_signing_alg_values_supported", List.of("RS256"),
                "response_types_supported", List.of("id_token"),
                "subject_types_supported", List.of("public"));
    }
}
