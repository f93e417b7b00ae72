package dev.steppe.scheduler.store.encryption;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/**
 * Encrypts with AES-256-GCM, under keys derived from the schedulers' settings and stored nowhere. A ciphertext is bound
 * to its owner, such as a variable's path, so someone who can write to the journal cannot move it to where they may read it.
 */
@Component
public final class StoredSecretCipher {
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;
    private static final int MIN_KEY_LENGTH = 16;

    private final SecureRandom random = new SecureRandom();
    private final Map<String, SecretKey> keys = new HashMap<>();
    private final String activeId;

    @Autowired
    public StoredSecretCipher(EncryptionSettings settings, SecretSettings secrets) {
        String own = requireNonNullElse(settings.key(), "");
        if (!own.isEmpty() && own.length() < MIN_KEY_LENGTH) {
            throw new StartupException(
                    "STEPPE_VARIABLE_KEY needs at least " + MIN_KEY_LENGTH + " characters; use `openssl rand -hex 32`");
        }
        settings.otherKeys().stream().filter(secret -> !secret.isEmpty()).forEach(this::add);
        String ofCluster = add(secrets.requireClusterSecret());
        activeId = own.isEmpty() ? ofCluster : add(own);
    }

    /** A cipher with this one secret, for what travels between clusters that share it. */
    public StoredSecretCipher(String secret) {
        activeId = add(secret);
    }

    public String activeId() {
        return activeId;
    }

    public boolean has(String keyId) {
        return keys.containsKey(keyId);
    }

    /** The ciphertext under the active key. */
    public String seal(String owner, byte[] plain) {
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        try {
            ByteArrayOutputStream sealed = new ByteArrayOutputStream();
            sealed.writeBytes(nonce);
            sealed.writeBytes(
                    cipher(Cipher.ENCRYPT_MODE, activeId, nonce, owner).doFinal(plain));
            return Base64.getEncoder().encodeToString(sealed.toByteArray());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Empty if the ciphertext was altered in storage.
     *
     * @param subject what the refusal calls the secret, if this scheduler lacks its key
     */
    public Optional<byte[]> open(String subject, String keyId, String owner, String ciphertext) {
        if (!has(keyId)) {
            throw Refusal.unavailable(
                    subject + " is encrypted with key " + keyId
                            + ", which this scheduler lacks; add the secret of the cluster that wrote it to STEPPE_VARIABLE_OTHER_KEYS");
        }
        try {
            byte[] sealed = Base64.getDecoder().decode(ciphertext);
            return Optional.of(cipher(Cipher.DECRYPT_MODE, keyId, sealed, owner)
                    .doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES));
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    /** Text that names its own key, for a row with no other place for that. Empty text stays empty. */
    public String sealText(String owner, String plain) {
        return plain.isEmpty() ? "" : activeId + ":" + seal(owner, plain.getBytes(StandardCharsets.UTF_8));
    }

    /** Undoes {@link #sealText}. Empty if this scheduler lacks the key, or the text was altered. */
    public Optional<String> openText(String owner, String sealed) {
        String[] parts = sealed.split(":", 2);
        if (parts.length < 2 || !has(parts[0])) {
            return Optional.of(sealed).filter(String::isEmpty);
        }
        return open(owner, parts[0], owner, parts[1]).map(plain -> new String(plain, StandardCharsets.UTF_8));
    }

    private Cipher cipher(int mode, String keyId, byte[] nonceFirst, String owner) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, requireNonNull(keys.get(keyId)), new GCMParameterSpec(TAG_BITS, nonceFirst, 0, NONCE_BYTES));
        cipher.updateAAD(owner.getBytes(StandardCharsets.UTF_8));
        return cipher;
    }

    private String add(String secret) {
        try {
            KDF hkdf = KDF.getInstance("HKDF-SHA256");
            String id =
                    "v1-" + HexFormat.of().formatHex(hkdf.deriveData(derivation(secret, "steppe variable key id", 6)));
            keys.put(id, hkdf.deriveKey("AES", derivation(secret, "steppe variable key", 32)));
            return id;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static HKDFParameterSpec derivation(String secret, String purpose, int bytes) {
        return HKDFParameterSpec.ofExtract()
                .addIKM(secret.getBytes(StandardCharsets.UTF_8))
                .thenExpand(purpose.getBytes(StandardCharsets.UTF_8), bytes);
    }
}
