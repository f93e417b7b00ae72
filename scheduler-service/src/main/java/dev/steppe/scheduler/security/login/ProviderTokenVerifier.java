package dev.steppe.scheduler.security.login;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.JWSKeySelector;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.Resource;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.openid.connect.sdk.Nonce;
import com.nimbusds.openid.connect.sdk.op.OIDCProviderMetadata;
import com.nimbusds.openid.connect.sdk.validators.IDTokenClaimsVerifier;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.schema.acl.AuthMethodConfig;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.security.PublicKey;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import tools.jackson.databind.node.ObjectNode;

/** Checks a provider's JWT against an auth method: its signature, times, issuer and audience. */
final class ProviderTokenVerifier {
    private static final Duration DEFAULT_CLOCK_SKEW = Duration.ofMinutes(1);

    private final AuthMethodConfig config;
    private final @Nullable OIDCProviderMetadata metadata;
    private final DefaultJWTProcessor<SecurityContext> signatures = new DefaultJWTProcessor<>();

    ProviderTokenVerifier(AuthMethodConfig config, @Nullable OIDCProviderMetadata metadata, ProviderHttpClient http) {
        this.config = config;
        this.metadata = metadata;
        Set<JWSAlgorithm> algorithms = config.signingAlgs().isEmpty()
                ? Set.of(JWSAlgorithm.RS256)
                : config.signingAlgs().stream().map(JWSAlgorithm::parse).collect(Collectors.toSet());
        signatures.setJWSKeySelector(
                config.publicKeys().isEmpty()
                        ? remoteKeys(
                                metadata == null ? URI.create(config.jwksUrl()) : metadata.getJWKSetURI(),
                                algorithms,
                                http)
                        : givenKeys(config.publicKeys(), algorithms));
        signatures.setJWSTypeVerifier((_, _) -> {}); // providers name their types freely
        signatures.setJWTClaimsSetVerifier((_, _) -> {}); // checked below, with the method's leeways
    }

    /** With a {@code nonce}, it must be an ID token for this client and this sign-in. */
    ObjectNode verify(String token, @Nullable String nonce, Instant now) {
        SignedJWT jwt;
        try {
            jwt = SignedJWT.parse(token);
            JWTClaimsSet _ = jwt.getJWTClaimsSet();
        } catch (ParseException | RuntimeException _) {
            throw refused("it is not a signed JWT");
        }
        try {
            JWTClaimsSet claims = signatures.process(jwt, null);
            Duration skew = leeway(config.clockSkewLeeway(), DEFAULT_CLOCK_SKEW);
            checkTimes(claims, skew, now);
            checkParties(claims, nonce != null);
            if (nonce != null) {
                int seconds = (int) skew.plus(leeway(config.expirationLeeway(), Duration.ZERO))
                        .toSeconds();
                new IDTokenClaimsVerifier(
                                Objects.requireNonNull(metadata).getIssuer(),
                                new ClientID(config.clientId()),
                                new Nonce(nonce),
                                seconds)
                        .verify(claims, null);
            }
            return Json.MAPPER.valueToTree(jwt.getPayload().toJSONObject());
        } catch (BadJOSEException e) {
            throw refused(String.valueOf(e.getMessage()));
        } catch (RateLimitReachedException _) {
            throw refused("its key is not among those last fetched from the provider");
        } catch (KeySourceException e) {
            throw NestedExceptionUtils.getMostSpecificCause(e) instanceof Refusal refusal
                    ? refusal
                    : ProviderHttpClient.failed("its keys are not a JWK set");
        } catch (JOSEException _) {
            throw refused("its signature cannot be checked");
        }
    }

    private void checkTimes(JWTClaimsSet claims, Duration skew, Instant now) {
        Date expires = claims.getExpirationTime();
        if (expires == null) {
            throw refused("it has no exp claim");
        }
        if (!expires.toInstant().isAfter(now.minus(skew).minus(leeway(config.expirationLeeway(), Duration.ZERO)))) {
            throw refused("it has expired");
        }
        Date starts = claims.getNotBeforeTime();
        if (starts != null
                && starts.toInstant().isAfter(now.plus(skew).plus(leeway(config.notBeforeLeeway(), Duration.ZERO)))) {
            throw refused("it is not valid yet");
        }
    }

    private void checkParties(JWTClaimsSet claims, boolean idToken) {
        String issuer = Objects.toString(claims.getIssuer(), "");
        if ((metadata != null && !issuer.equals(metadata.getIssuer().getValue()))
                || !(config.boundIssuer().isEmpty() || config.boundIssuer().contains(issuer))) {
            throw refused("its issuer " + Problems.quote(issuer) + " is not the auth method's");
        }
        // A token that was made for another service must not open this one, even if the method names no audience.
        boolean forUs = config.boundAudiences().isEmpty()
                ? idToken || claims.getAudience().isEmpty()
                : config.boundAudiences().stream().anyMatch(claims.getAudience()::contains);
        if (!forUs) {
            throw refused("its audience " + Problems.quote(claims.getAudience())
                    + " is not in the auth method's BoundAudiences");
        }
    }

    /** Nimbus caches the keys, and fetches them again for an unknown key ID, at most twice in 30 seconds. */
    private static JWSKeySelector<SecurityContext> remoteKeys(
            URI uri, Set<JWSAlgorithm> algorithms, ProviderHttpClient http) {
        try {
            return new JWSVerificationKeySelector<>(
                    algorithms,
                    JWKSourceBuilder.<SecurityContext>create(uri.toURL(), _ -> fetch(uri, http))
                            .refreshAheadCache(false)
                            .build());
        } catch (MalformedURLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Resource fetch(URI uri, ProviderHttpClient http) throws IOException {
        try {
            return new Resource(http.get(uri), "application/json");
        } catch (Refusal refusal) {
            throw new IOException(refusal);
        }
    }

    private static JWSKeySelector<SecurityContext> givenKeys(List<String> pems, Set<JWSAlgorithm> algorithms) {
        List<PublicKey> keys =
                pems.stream().flatMap(pem -> PemText.publicKey(pem).stream()).toList();
        return (header, _) -> keys.stream()
                .filter(key -> algorithms.contains(header.getAlgorithm())
                        && key.getAlgorithm().equals("EC") == JWSAlgorithm.Family.EC.contains(header.getAlgorithm()))
                .toList();
    }

    /** A negative leeway means none. */
    private static Duration leeway(String text, Duration unset) {
        return Durations.parse(text)
                .map(given -> given.isNegative() ? Duration.ZERO : given)
                .orElse(unset);
    }

    private static Refusal refused(String why) {
        return Refusal.forbidden("Permission denied: the provider's token is refused: " + why);
    }
}
