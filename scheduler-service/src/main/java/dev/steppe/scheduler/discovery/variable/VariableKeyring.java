package dev.steppe.scheduler.discovery.variable;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.variable.Variable;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.stereotype.Component;

/** Encrypts and decrypts the items of variables. A ciphertext is bound to its namespace and path. */
@Component
public final class VariableKeyring {
    private final StoredSecretCipher cipher;

    private record Items(Map<String, String> items) {}

    VariableKeyring(StoredSecretCipher cipher) {
        this.cipher = cipher;
    }

    String activeId() {
        return cipher.activeId();
    }

    boolean has(String keyId) {
        return cipher.has(keyId);
    }

    /** The ciphertext of these items under the active key. */
    String seal(String namespace, String path, Map<String, String> items) {
        return cipher.seal(VariableTable.keyOf(namespace, path), Json.bytes(new Items(new TreeMap<>(items))));
    }

    public Variable open(VariableTable.EncryptedVariable row) {
        String subject = "variable " + Problems.quote(row.path());
        byte[] plain = cipher.open(
                        subject, row.keyId(), VariableTable.keyOf(row.namespace(), row.path()), row.ciphertext())
                .orElseThrow(() -> Refusal.unavailable(subject + " was altered in storage; write it again"));
        return view(row, Json.MAPPER.readValue(plain, Items.class).items());
    }

    /** The variable without its items, which needs no key. */
    public static Variable describe(VariableTable.EncryptedVariable row) {
        return view(row, Map.of());
    }

    static Variable view(VariableTable.EncryptedVariable row, Map<String, String> items) {
        return new Variable(
                row.namespace(),
                row.path(),
                row.createIndex(),
                row.modifyIndex(),
                Instant.EPOCH.until(row.createTime()).toNanos(),
                Instant.EPOCH.until(row.modifyTime()).toNanos(),
                items);
    }
}
