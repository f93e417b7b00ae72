package dev.steppe.scheduler.store.schema.config;

import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.util.List;
import java.util.Optional;

/**
 * Says that an import wrote an object, so that the next one can tell whether it was changed here since. A receipt outlives
 * its object, or the next import would bring back a token that was revoked.
 *
 * @param id the {@link ImportKey#id} of the object
 * @param digest of the object as it was written; encrypted, since a short secret could be guessed from it
 * @param finished as in {@link ImportedObject}
 */
@SinceFeatureVersion(2)
public record ImportReceipt(String id, String source, String digest, boolean finished, long modifyIndex) {
    public static final Table<String, ImportReceipt> TABLE = new Table<>(
            "import-receipt",
            String.class,
            ImportReceipt.class,
            ImportReceipt::id,
            ImportReceipt::modifyIndex,
            (row, before, index, now) -> new ImportReceipt(row.id(), row.source(), row.digest(), row.finished(), index),
            List.of());

    public static Optional<ImportReceipt> of(TableReader state, ImportKey key) {
        return state.rows(TABLE).find(key.id());
    }

    /** Whether the job is as an import left it: stopped here, and still at work in the cluster that it came from. */
    public static boolean awaitsCutOver(TableReader state, StoredJob job) {
        return of(state, ImportKey.of(job.key()))
                .filter(receipt -> !receipt.finished
                        && receipt.modifyIndex == job.current().index())
                .isPresent();
    }
}
