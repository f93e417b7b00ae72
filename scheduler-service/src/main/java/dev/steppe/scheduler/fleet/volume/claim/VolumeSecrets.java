package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import java.util.Map;
import org.springframework.stereotype.Component;

/** Encrypts a volume's secrets for the journal, and decrypts them for its plug-in. */
@Component
public final class VolumeSecrets {
    private final StoredSecretCipher cipher;

    private record SecretItems(Map<String, String> items) {}

    public VolumeSecrets(StoredSecretCipher cipher) {
        this.cipher = cipher;
    }

    public StoredVolume seal(VolumeSpec spec) {
        String plain = spec.secrets().isEmpty() ? "" : Json.MAPPER.writeValueAsString(new SecretItems(spec.secrets()));
        return StoredVolume.of(spec, cipher.sealText(StoredVolume.secretOwner(spec), plain));
    }

    public VolumeSpec open(StoredVolume volume) {
        if (volume.sealedSecrets().isEmpty()) {
            return volume.spec();
        }
        String plain = cipher.openText(StoredVolume.secretOwner(volume.spec()), volume.sealedSecrets())
                .orElseThrow(() -> Refusal.unavailable(
                        "the secrets of " + volume.spec() + " cannot be decrypted; register it again"));
        return volume.spec()
                .withSecrets(Json.MAPPER.readValue(plain, SecretItems.class).items());
    }
}
