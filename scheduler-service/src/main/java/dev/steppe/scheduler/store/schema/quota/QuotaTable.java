package dev.steppe.scheduler.store.schema.quota;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public record QuotaTable(TableRows<String, Quota> rows, TableReader state) {
    public static final Table<String, Quota> TABLE = new Table<>(
            "quota",
            String.class,
            Quota.class,
            Quota::name,
            Quota::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of());

    public boolean isEmpty() {
        return rows.sorted().isEmpty();
    }

    public Quota require(String name) {
        return rows.find(name).orElseThrow(() -> Refusal.notFound("quota", name));
    }

    public Stream<Quota> withPrefix(String prefix) {
        return rows.range(prefix, name -> name.startsWith(prefix));
    }

    /** The name of the namespace's quota, or the empty string. */
    public String nameFor(String namespace) {
        Namespace row = state.rows(NamespaceTable.TABLE).get(namespace);
        return row == null ? "" : row.quota();
    }

    public List<String> namespacesOf(String quota) {
        return state.rows(NamespaceTable.TABLE).in(NamespaceTable.BY_QUOTA, quota).stream()
                .map(Namespace::name)
                .toList();
    }

    public QuotaUsage usageOf(String quota) {
        return state.rows(QuotaUsage.TABLE).find(quota).orElseGet(() -> new QuotaUsage(quota, QuotaCharge.NONE, 0, 0));
    }

    /** A new ledger of the namespace's quota, or null if nothing limits the namespace in this region. */
    public @Nullable QuotaLedger ledgerOf(String namespace, String region) {
        Quota quota = isEmpty() ? null : rows.get(nameFor(namespace));
        return quota == null
                ? null
                : quota.limitIn(region)
                        .map(limit -> new QuotaLedger(quota.name(), limit, this))
                        .orElse(null);
    }
}
