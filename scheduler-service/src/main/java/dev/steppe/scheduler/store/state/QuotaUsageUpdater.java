package dev.steppe.scheduler.store.state;

import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings each {@link QuotaUsage} up to date with a transaction, so that no command can forget it. It counts from the base
 * state, and so may run more than once.
 */
final class QuotaUsageUpdater {
    private QuotaUsageUpdater() {}

    static void apply(Transaction tx, ClusterState base) {
        if (tx.quotas().isEmpty() && base.quotas().isEmpty()) {
            return;
        }
        Map<String, QuotaCharge> totals = new TreeMap<>();
        BiConsumer<String, Supplier<QuotaCharge>> account = (namespace, change) -> {
            String quota = tx.quotas().nameFor(namespace);
            if (!quota.isEmpty()) {
                totals.put(
                        quota,
                        totals.getOrDefault(quota, base.quotas().usageOf(quota).used())
                                .plus(change.get()));
            }
        };
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            if (mayChangeCharge(edit.before(), edit.after())) {
                account.accept(
                        edit.latest().job().namespace(),
                        () -> QuotaCharge.of(tx.releases(), edit.after())
                                .minus(QuotaCharge.of(base.releases(), edit.before())));
            }
        }
        for (RowEdit<String, VariableTable.EncryptedVariable> edit : tx.edits(VariableTable.TABLE)) {
            account.accept(
                    edit.latest().namespace(),
                    () -> QuotaCharge.of(edit.after()).minus(QuotaCharge.of(edit.before())));
        }
        withNewMembers(tx, base).forEach(quota -> totals.put(quota, recount(tx, quota)));
        totals.forEach((quota, used) -> store(tx, quota, used));
    }

    private static boolean mayChangeCharge(@Nullable Allocation before, @Nullable Allocation after) {
        return before == null
                || after == null
                || before.live() != after.live()
                || before.allocModifyIndex() != after.allocModifyIndex();
    }

    /** The quotas that came, went, or gained or lost a namespace. */
    private static Set<String> withNewMembers(Transaction tx, ClusterState base) {
        Set<String> quotas = new TreeSet<>();
        tx.edits(QuotaTable.TABLE).stream()
                .filter(edit -> edit.before() == null || edit.after() == null)
                .forEach(edit -> quotas.add(edit.key()));
        for (RowEdit<String, Namespace> edit : tx.edits(NamespaceTable.TABLE)) {
            String before = base.quotas().nameFor(edit.key());
            String after = tx.quotas().nameFor(edit.key());
            if (!before.equals(after)) {
                quotas.addAll(List.of(before, after));
            }
        }
        return quotas;
    }

    private static QuotaCharge recount(Transaction tx, String quota) {
        Set<String> namespaces = Set.copyOf(tx.quotas().namespacesOf(quota));
        return Stream.concat(
                        tx.allocations()
                                .rows()
                                .byCreation(namespaces::contains, 0, null, false)
                                .map(it -> QuotaCharge.of(tx.releases(), it)),
                        namespaces.stream()
                                .flatMap(it -> tx.variables().withPrefix(it, ""))
                                .map(QuotaCharge::of))
                .reduce(QuotaCharge.NONE, QuotaCharge::plus);
    }

    private static void store(Transaction tx, String quota, QuotaCharge used) {
        QuotaUsage row = tx.rows(QuotaUsage.TABLE).get(quota);
        if (tx.quotas().rows().get(quota) == null) {
            Optional.ofNullable(row).ifPresent(tx::delete);
        } else if (row == null || !row.used().equals(used)) {
            tx.put(new QuotaUsage(quota, used, 0, 0));
        }
    }
}
