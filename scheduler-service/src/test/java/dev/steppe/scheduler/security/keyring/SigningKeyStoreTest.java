package dev.steppe.scheduler.security.keyring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.scheduler.restore.RestoredStateFactory;
import dev.steppe.scheduler.store.encryption.EncryptionSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SigningKeyStoreTest {
    private static final String OLD = "the old secret of a test";
    private static final String NEW = "the new secret of a test";
    private static final SigningKeyStore.KeyMaterial PAIR =
            new SigningKeyStore.KeyMaterial("public", "the private half");

    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final SigningKeyStore keys = new SigningKeyStore(new StoredSecretCipher(OLD), writer);

    @Test
    void aKeyIsStoredEncryptedAndFollowsAChangeOfTheSecret() {
        SigningKey key = keys.active(writer.state(), "ca", () -> PAIR);
        SigningKeyStore later = new SigningKeyStore(new StoredSecretCipher(NEW), writer);
        assertThat(key.toString()).doesNotContain(PAIR.privateKey());
        assertThatThrownBy(() -> later.privateKey(key)).hasMessageContaining("STEPPE_VARIABLE_OTHER_KEYS");
        assertThatThrownBy(() -> keys.privateKey(key.withPublicKey("another's")))
                .hasMessageContaining("altered");

        var both = new StoredSecretCipher(new EncryptionSettings(NEW, List.of()), new SecretSettings(OLD, null));
        new StoredSecretReencrypter(both, new SigningKeyStore(both, writer))
                .act(writer.state(), writer.instant(), writer);

        assertThat(later.privateKey(SigningKey.active(writer.state(), "ca").orElseThrow()))
                .isEqualTo(PAIR.privateKey());
    }

    @Test
    void aRestoreKeepsTheKeysThatRunningTasksDependOnAndUndoesNoRotation() {
        ClusterState empty = writer.state();
        String first = keys.active(empty, "ca", () -> PAIR).id();
        ClusterState backup = writer.state();
        String second = writer.run(tx -> keys.rotate(tx, "ca", PAIR)).id();
        InMemoryStateWriter fresh = new InMemoryStateWriter(2);
        String unknownToVerifiers = fresh.run(tx -> keys.rotate(tx, "ca", PAIR)).id();

        assertThat(restored(backup, writer.state())).isEqualTo(Map.of(first, false, second, true));
        assertThat(restored(empty, writer.state())).isEqualTo(Map.of(first, false, second, true));
        assertThat(restored(backup, fresh.state())).isEqualTo(Map.of(first, true, unknownToVerifiers, false));
    }

    @Test
    void aKeyFromAClusterWithAnotherSecretIsReplacedAndStillVerifies() {
        String foreign = keys.active(writer.state(), "ca", () -> PAIR).id();
        InMemoryStateWriter other = new InMemoryStateWriter(2);
        SigningKeyStore there = new SigningKeyStore(new StoredSecretCipher(NEW), other);
        other.load(
                RestoredStateFactory.of(writer.state(), other.state(), 100, writer.instant(), new SplittableRandom(1)));

        SigningKey key = there.active(other.state(), "ca", () -> PAIR);

        assertThat(there.privateKey(key)).isEqualTo(PAIR.privateKey());
        assertThat(there.active(other.state(), "ca", () -> PAIR).id()).isEqualTo(key.id());
        assertThat(SigningKey.all(other.state(), "ca"))
                .map(SigningKey::id)
                .containsExactlyInAnyOrder(foreign, key.id());
    }

    /** Whether each key is active. */
    private Map<String, Boolean> restored(ClusterState backup, ClusterState current) {
        return SigningKey.all(
                        RestoredStateFactory.of(backup, current, 100, writer.instant(), new SplittableRandom(1)), "ca")
                .stream()
                .collect(Collectors.toMap(SigningKey::id, key -> key.retiredAt() == null));
    }
}
