package dev.steppe.scheduler.security.identity;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lists, rotates and deletes the keys that sign tasks' tokens. A retired key still verifies, so no task notices a rotation. */
@RestController
final class KeyringController {
    private static final int MAX_KEYS = 100;

    /** How long a retired key stays although no task holds a token of it: one may be on its way to a verifier. */
    private static final Duration GRACE = Duration.ofHours(1);

    private final SigningKeyStore keys;
    private final StateCommandSubmitter commands;

    record KeyringKey(
            String keyId, String algorithm, String state, long createTime, long createIndex, long modifyIndex) {
        static KeyringKey of(SigningKey key) {
            return new KeyringKey(
                    key.id(),
                    "RS256",
                    key.retiredAt() == null ? "active" : "inactive",
                    Instant.EPOCH.until(key.createTime()).toNanos(),
                    key.createIndex(),
                    key.modifyIndex());
        }
    }

    record KeyRotated(KeyringKey key, long index) {}

    record KeyDeleted(long index) {}

    KeyringController(SigningKeyStore keys, StateCommandSubmitter commands) {
        this.keys = keys;
        this.commands = commands;
    }

    @GetMapping("/v1/operator/keyring/keys")
    Stream<KeyringKey> list(ApiRequest query) {
        keys.active(query.state(), SigningKey.WORKLOAD_IDENTITY, WorkloadTokenSigner::generateKey);
        return SigningKey.all(query.await(BlockingQueryWatchScope.of(SigningKey.TABLE)), SigningKey.WORKLOAD_IDENTITY)
                .stream()
                .map(KeyringKey::of);
    }

    /** Also deletes the retired keys that nothing needs any more. */
    @RequestMapping(
            path = "/v1/operator/keyring/rotate",
            method = {PUT, POST})
    KeyRotated rotate(ApiRequest query) {
        if (query.flag("full")) {
            throw Refusal.invalid("full would encrypt variables again, but the keyring only signs tokens;"
                    + " rotate without it, and change STEPPE_VARIABLE_KEY for variables");
        }
        SigningKeyStore.KeyMaterial material = WorkloadTokenSigner.generateKey();
        SigningKey key = commands.run(tx -> {
            Instant needed = oldestHolder(tx).map(Allocation::createTime).orElse(Instant.MAX);
            for (SigningKey old : SigningKey.all(tx, SigningKey.WORKLOAD_IDENTITY)) {
                Instant retired = old.retiredAt();
                if (retired != null
                        && retired.isBefore(needed)
                        && retired.plus(GRACE).isBefore(tx.now())) {
                    tx.delete(old);
                }
            }
            if (SigningKey.all(tx, SigningKey.WORKLOAD_IDENTITY).size() >= MAX_KEYS) {
                throw Refusal.conflict("the keyring is full, with " + MAX_KEYS + " keys; remove the oldest first");
            }
            return keys.rotate(tx, SigningKey.WORKLOAD_IDENTITY, material);
        });
        query.audit("target", key.id());
        query.setWriteIndex(key.modifyIndex());
        return new KeyRotated(KeyringKey.of(key), key.modifyIndex());
    }

    @DeleteMapping("/v1/operator/keyring/key/{id}")
    KeyDeleted delete(@PathVariable String id, ApiRequest query) {
        boolean force = query.flag("force");
        long index = commands.run(tx -> {
            SigningKey key = tx.rows(SigningKey.TABLE)
                    .find(id)
                    .filter(found -> found.purpose().equals(SigningKey.WORKLOAD_IDENTITY))
                    .orElseThrow(() -> Refusal.notFound("key", id));
            Instant retired = key.retiredAt();
            if (retired == null) {
                throw Refusal.invalid("the active key cannot be deleted; rotate first");
            }
            oldestHolder(tx)
                    .filter(holder -> !force && !retired.isBefore(holder.createTime()))
                    .ifPresent(holder -> {
                        throw Refusal.conflict(
                                "allocation " + holder.id()
                                        + " may hold a token that this key signed; replace it first, or revoke such tokens with force");
                    });
            tx.delete(key);
            return tx.index();
        });
        query.setWriteIndex(index);
        return new KeyDeleted(index);
    }

    /** The oldest live allocation with an identity or a {@code CONSUL_TOKEN}. No key retired before it can be in use. */
    private static Optional<Allocation> oldestHolder(StateTableReadAccess state) {
        return state.rows(AllocationTable.TABLE).all().stream()
                .filter(allocation -> !allocation.status().ended()
                        && state.jobs().of(allocation).group(allocation.group()).stream()
                                .flatMap(group -> group.tasks().stream())
                                .anyMatch(task -> task.consul() != null
                                        || !task.exposedIdentities().isEmpty()))
                .min(Comparator.comparing(Allocation::createTime));
    }
}
