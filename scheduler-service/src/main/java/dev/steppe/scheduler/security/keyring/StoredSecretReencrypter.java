package dev.steppe.scheduler.security.keyring;

import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import org.springframework.stereotype.Component;

/** Encrypts signing keys and the secrets of clients and volumes again when a leader has a new secret, so that the old one can be retired. */
@Component
final class StoredSecretReencrypter implements LeaderWatcher {
    private final StoredSecretCipher cipher;
    private final SigningKeyStore keys;

    StoredSecretReencrypter(StoredSecretCipher cipher, SigningKeyStore keys) {
        this.cipher = cipher;
        this.keys = keys;
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    /** A leader writes only with its own key, so there is work only when a term begins. */
    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public boolean observe(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        for (AuthMethod method : state.rows(AuthMethod.TABLE).all()) {
            String sealed = method.config().clientSecret();
            cipher.openText(method.secretOwner(), sealed)
                    .filter(plain -> !plain.isEmpty() && !sealed.startsWith(cipher.activeId()))
                    .map(plain -> method.withClientSecret(cipher.sealText(method.secretOwner(), plain)))
                    .ifPresent(next -> commands.run(tx -> tx.rows(AuthMethod.TABLE)
                            .find(method.name())
                            .filter(method::equals)
                            .map(_ -> tx.put(next))));
        }
        for (StoredVolume volume : state.volumes().rows().all()) {
            String owner = StoredVolume.secretOwner(volume.spec());
            String sealed = volume.sealedSecrets();
            if (!sealed.isEmpty() && !sealed.startsWith(cipher.activeId())) {
                cipher.openText(owner, sealed)
                        .map(plain -> cipher.sealText(owner, plain))
                        .ifPresent(next -> commands.run(tx -> tx.volumes()
                                .find(volume.spec().key())
                                .filter(it -> it.sealedSecrets().equals(sealed))
                                .map(it -> tx.put(it.withSealedSecrets(next)))));
            }
        }
        for (SigningKey key : state.rows(SigningKey.TABLE).all()) {
            if (!key.encryptedWith().equals(cipher.activeId()) && cipher.has(key.encryptedWith())) {
                commands.run(tx -> tx.rows(SigningKey.TABLE)
                        .find(key.id())
                        .map(current -> tx.put(keys.encrypted(current, keys.privateKey(current)))));
            }
        }
        return NEVER;
    }
}
