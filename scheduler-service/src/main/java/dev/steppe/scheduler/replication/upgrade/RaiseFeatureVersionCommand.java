package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;

/** Raises the cluster to this release's feature version, and returns whether it was lower. It cannot be undone. */
public record RaiseFeatureVersionCommand() implements Command<Boolean> {
    @Override
    public Boolean decide(Transaction tx) {
        boolean lower = tx.featureVersion() < FeatureVersions.CURRENT;
        if (lower) {
            tx.put(new FeatureVersionRow(FeatureVersions.CURRENT, tx.index()));
        }
        return lower;
    }
}
