package dev.steppe.scheduler.store.schema.quota;

import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import java.util.List;

/** What a quota's namespaces use in this region. Each quota has one, which {@code QuotaUsageUpdater} keeps current. */
@SinceFeatureVersion(2)
public record QuotaUsage(String name, QuotaCharge used, long createIndex, long modifyIndex) {
    public static final Table<String, QuotaUsage> TABLE = new Table<>(
            "quota-usage",
            String.class,
            QuotaUsage.class,
            QuotaUsage::name,
            QuotaUsage::modifyIndex,
            (row, before, index, now) ->
                    new QuotaUsage(row.name, row.used, before == null ? index : before.createIndex, index),
            List.of());
}
