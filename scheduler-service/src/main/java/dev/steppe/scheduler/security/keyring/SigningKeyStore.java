package dev.steppe.scheduler.security.keyring;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.TableReader;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * Keeps signing keys encrypted in the state. A purpose's first key is made when it is first asked for, so a cluster
 * that signs nothing generates nothing.
 */
@Component
public final class SigningKeyStore {
    private final StoredSecretCipher cipher;
    private final StateCommandSubmitter commands;

    /** A new key pair: the public half as it will be published, and the private half in any encoding. */
    public record KeyMaterial(String publicKey, String privateKey) {
        @Override
        public String toString() {
            return "KeyMaterial[hidden]";
        }
    }

    public SigningKeyStore(StoredSecretCipher cipher, StateCommandSubmitter commands) {
        this.cipher = cipher;
        this.commands = commands;
    }

    /**
     * The key that signs for this purpose. Only the leader can make the first one, or replace one that it cannot decrypt,
     * as after a restore of another cluster's backup.
     */
    public SigningKey active(ClusterState state, String purpose, Supplier<KeyMaterial> generator) {
        return usable(state, purpose).orElseGet(() -> create(purpose, generator));
    }

    /** Makes a new key the active one, and retires the last. The caller decides when retired keys are deleted. */
    public SigningKey rotate(Transaction tx, String purpose, KeyMaterial material) {
        SigningKey.active(tx, purpose).ifPresent(last -> tx.put(last.withRetiredAt(tx.now())));
        SigningKey key =
                new SigningKey(tx.newId(), purpose, material.publicKey(), "", "", null, tx.now(), tx.index(), 0);
        return tx.put(encrypted(key, material.privateKey()));
    }

    public String privateKey(SigningKey key) {
        String subject = "signing key " + key.id();
        return cipher.open(subject, key.encryptedWith(), ownerOf(key), key.encryptedPrivateKey())
                .map(plain -> new String(plain, StandardCharsets.UTF_8))
                .orElseThrow(() -> Refusal.unavailable(subject + " was altered in storage; rotate it"));
    }

    /** One caller at a time, so that a hundred tasks that start together generate one key. */
    private synchronized SigningKey create(String purpose, Supplier<KeyMaterial> generator) {
        return commands.run(tx -> usable(tx, purpose)).orElseGet(() -> {
            KeyMaterial material = generator.get();
            return commands.run(tx -> usable(tx, purpose).orElseGet(() -> rotate(tx, purpose, material)));
        });
    }

    private Optional<SigningKey> usable(TableReader state, String purpose) {
        return SigningKey.active(state, purpose).filter(key -> cipher.has(key.encryptedWith()));
    }

    SigningKey encrypted(SigningKey key, String privateKey) {
        return key.withEncryptedWith(cipher.activeId())
                .withEncryptedPrivateKey(cipher.seal(ownerOf(key), privateKey.getBytes(StandardCharsets.UTF_8)));
    }

    /** No namespace holds a space, so this is no variable's owner. */
    private static String ownerOf(SigningKey key) {
        return "signing key " + key.id() + " " + key.purpose() + " " + key.publicKey();
    }
}
