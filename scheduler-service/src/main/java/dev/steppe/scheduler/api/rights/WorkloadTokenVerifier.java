package dev.steppe.scheduler.api.rights;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.text.ParseException;
import java.time.Instant;
import java.util.Date;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks a task's JWT that is presented to the API. No refusal quotes the token. */
final class WorkloadTokenVerifier {
    record Verified(
            Allocation allocation, String task, @Nullable Instant expiresAt) {}

    private WorkloadTokenVerifier() {}

    static Verified verify(String token, StateTableReadAccess state, Instant now) {
        try {
            JWTClaimsSet claims = signedClaims(parse(token), state);
            Instant expiresAt = Optional.ofNullable(claims.getExpirationTime())
                    .map(Date::toInstant)
                    .orElse(null);
            if (expiresAt != null && !now.isBefore(expiresAt)) {
                throw refused("has expired");
            }
            if (!claims.getAudience().contains(IdentityTokenRequest.API_AUDIENCE)) {
                throw refused("is for another audience than " + IdentityTokenRequest.API_AUDIENCE);
            }
            Allocation allocation = state.allocations()
                    .find(claims.getStringClaim("nomad_allocation_id"))
                    .filter(found -> !found.status().ended())
                    .orElseThrow(() -> refused("is of an allocation that has ended"));
            if (allocation.stray()) { // only the node vouches for its job
                throw refused("is of an allocation that the restored state does not account for yet");
            }
            return new Verified(allocation, claims.getStringClaim("nomad_task"), expiresAt);
        } catch (ParseException | JOSEException _) {
            throw refused("is not a signed JWT");
        }
    }

    private static SignedJWT parse(String token) throws ParseException {
        try {
            return SignedJWT.parse(token);
        } catch (RuntimeException _) { // as Nimbus throws for a header that is JSON's null
            throw new ParseException("not a JWT", 0);
        }
    }

    private static JWTClaimsSet signedClaims(SignedJWT jwt, StateTableReadAccess state)
            throws ParseException, JOSEException {
        SigningKey key = Optional.ofNullable(jwt.getHeader().getKeyID())
                .flatMap(state.rows(SigningKey.TABLE)::find)
                .filter(found -> found.purpose().equals(SigningKey.WORKLOAD_IDENTITY))
                .orElseThrow(() -> refused("names no key of this region's keyring"));
        if (!jwt.getHeader().getAlgorithm().equals(JWSAlgorithm.RS256)
                || !jwt.verify(new RSASSAVerifier(RSAKey.parse(key.publicKey())))) {
            throw refused("has a wrong signature");
        }
        return jwt.getJWTClaimsSet();
    }

    private static Refusal refused(String why) {
        return Refusal.forbidden("Permission denied: the workload identity token " + why);
    }
}
