package dev.steppe.scheduler.store.schema.acl;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import java.util.List;
import java.util.Map;

/**
 * How an {@link AuthMethod} reaches its provider, and what it accepts from it.
 *
 * @param clientSecret encrypted in the state
 * @param claimMappings from a claim, or a JSON pointer to one, to its name under {@code value.} in binding rules
 * @param listClaimMappings the same, for {@code list.}
 */
@Withers
public record AuthMethodConfig(
        @JsonProperty("JWTValidationPubKeys") List<String> publicKeys,
        @JsonProperty("JWKSURL") String jwksUrl,
        @JsonProperty("JWKSCACert") String jwksCaCert,
        @JsonProperty("OIDCDiscoveryURL") String discoveryUrl,
        @JsonProperty("OIDCClientID") String clientId,
        @JsonProperty("OIDCClientSecret") String clientSecret,
        @JsonProperty("OIDCScopes") List<String> scopes,
        List<String> boundAudiences,
        List<String> boundIssuer,
        @JsonProperty("AllowedRedirectURIs") List<String> allowedRedirectUris,
        List<String> discoveryCaPem,
        List<String> signingAlgs,
        String expirationLeeway,
        String notBeforeLeeway,
        String clockSkewLeeway,
        Map<String, String> claimMappings,
        Map<String, String> listClaimMappings)
        implements AuthMethodConfigBuilder.With {
    @Override
    public String toString() {
        return "AuthMethodConfig[hidden]";
    }
}
