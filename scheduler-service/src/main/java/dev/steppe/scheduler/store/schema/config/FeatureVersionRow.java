package dev.steppe.scheduler.store.schema.config;

import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import java.util.List;

/**
 * The cluster's feature version, which never falls. A cluster at version 1 has no such row. The first release does not
 * know this table, so it stops at the entry that raises the version, before it could misread or drop anything.
 */
@SinceFeatureVersion(2)
public record FeatureVersionRow(int version, long index) {
    public static final String KEY = "cluster";

    public static final Table<String, FeatureVersionRow> TABLE = new Table<>(
            "feature-version",
            String.class,
            FeatureVersionRow.class,
            _ -> KEY,
            FeatureVersionRow::index,
            (row, before, index, now) -> new FeatureVersionRow(row.version(), index),
            List.of());
}
