package dev.steppe.scheduler.security.identity;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Lazy;
import org.springframework.stereotype.Component;

/** Signs the JWTs of tasks. It is made on first use, so a cluster without identities never loads Nimbus. */
@Component
@Lazy
final class WorkloadTokenSigner {
    /** A verifier whose clock is a little behind must still accept a token that is used at once. */
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

    private final SigningKeyStore keys;
    private final IdentitySettings settings;
    private final StateReplica replica;
    private final InstantSource clock;
    private volatile @Nullable DecryptedKey lastUsed;

    private record DecryptedKey(String id, JWSSigner signer) {}

    WorkloadTokenSigner(SigningKeyStore keys, IdentitySettings settings, StateReplica replica, InstantSource clock) {
        this.keys = keys;
        this.settings = settings;
        this.replica = replica;
        this.clock = clock;
    }

    static SigningKeyStore.KeyMaterial generateKey() {
        try {
            RSAKey key = new RSAKeyGenerator(2048)
                    .keyUse(KeyUse.SIGNATURE)
                    .algorithm(JWSAlgorithm.RS256)
                    .generate();
            return new SigningKeyStore.KeyMaterial(key.toPublicJWK().toJSONString(), key.toJSONString());
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
    }

    String sign(ClusterState state, Allocation allocation, IdentityTokenRequest request) {
        SigningKey key = keys.active(state, SigningKey.WORKLOAD_IDENTITY, WorkloadTokenSigner::generateKey);
        SignedJWT jwt = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.RS256)
                        .type(JOSEObjectType.JWT)
                        .keyID(key.id())
                        .build(),
                claims(AclResolver.ownerOf(state.jobs().of(allocation)), allocation, request));
        try {
            DecryptedKey decrypted = lastUsed;
            if (decrypted == null || !decrypted.id().equals(key.id())) {
                decrypted = new DecryptedKey(key.id(), new RSASSASigner(RSAKey.parse(keys.privateKey(key))));
                lastUsed = decrypted;
            }
            jwt.sign(decrypted.signer());
        } catch (JOSEException | ParseException e) {
            throw new IllegalStateException(e);
        }
        return jwt.serialize();
    }

    private JWTClaimsSet claims(JobKey job, Allocation allocation, IdentityTokenRequest request) {
        Instant now = clock.instant();
        return new JWTClaimsSet.Builder()
                .issuer(Objects.toString(settings.oidcIssuer(), null))
                .subject(String.join(
                        ":",
                        replica.region(),
                        job.namespace(),
                        job.id(),
                        allocation.group(),
                        request.task(),
                        request.name()))
                .audience(request.audience().isEmpty() ? null : request.audience())
                .jwtID(UUID.randomUUID().toString())
                .issueTime(Date.from(now))
                .notBeforeTime(Date.from(now.minus(CLOCK_SKEW)))
                .expirationTime(request.ttl().isPositive() ? Date.from(now.plus(request.ttl())) : null)
                .claim("nomad_namespace", job.namespace())
                .claim("nomad_job_id", job.id())
                .claim("nomad_task_group", allocation.group())
                .claim("nomad_task", request.task())
                .claim("nomad_allocation_id", allocation.id())
                .build();
    }
}
