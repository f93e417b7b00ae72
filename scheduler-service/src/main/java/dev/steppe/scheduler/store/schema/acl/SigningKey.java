package dev.steppe.scheduler.store.schema.acl;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A key pair that the cluster signs with. Each purpose has at most one that is active.
 *
 * @param purpose what it signs, such as {@link #WORKLOAD_IDENTITY}
 * @param publicKey in the form that its purpose publishes, such as a JWK or a certificate
 * @param encryptedWith names the key that encrypts {@code encryptedPrivateKey}
 * @param retiredAt when it stopped signing, or null while it is active
 */
@SinceFeatureVersion(2)
@Withers
public record SigningKey(
        String id,
        String purpose,
        String publicKey,
        String encryptedWith,
        String encryptedPrivateKey,
        @Nullable Instant retiredAt,
        Instant createTime,
        long createIndex,
        long modifyIndex)
        implements SigningKeyBuilder.With {
    public static final String WORKLOAD_IDENTITY = "workload-identity";

    public static final Table<String, SigningKey> TABLE = new Table<>(
            "signing-key",
            String.class,
            SigningKey.class,
            SigningKey::id,
            SigningKey::modifyIndex,
            (row, before, index, now) -> row.withModifyIndex(index),
            List.of());

    /** The keys of one purpose, newest first. */
    public static List<SigningKey> all(TableReader state, String purpose) {
        return state.rows(TABLE).all().stream()
                .filter(key -> key.purpose.equals(purpose))
                .sorted(Comparator.comparing(SigningKey::createTime).reversed())
                .toList();
    }

    public static Optional<SigningKey> active(TableReader state, String purpose) {
        return all(state, purpose).stream().filter(key -> key.retiredAt == null).findFirst();
    }
}
