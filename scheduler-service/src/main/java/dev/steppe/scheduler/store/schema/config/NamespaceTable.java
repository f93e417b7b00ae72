package dev.steppe.scheduler.store.schema.config;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The default namespace always exists, and has a row only once someone has changed it. */
public record NamespaceTable(TableRows<String, Namespace> rows) {
    public static final SecondaryIndex<String, Namespace, Integer> BY_QUOTA =
            SecondaryIndex.on(it -> it.quota().isEmpty() ? null : it.quota());

    public static final Table<String, Namespace> TABLE = new Table<>(
            "namespace",
            String.class,
            Namespace.class,
            Namespace::name,
            Namespace::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_QUOTA));

    private static final Namespace DEFAULT =
            new Namespace(JobKey.DEFAULT_NAMESPACE, "Default shared namespace", "", Map.of(), null, null, 1, 1);

    public Optional<Namespace> find(String name) {
        return rows.find(name)
                .or(() -> Optional.of(DEFAULT).filter(it -> it.name().equals(name)));
    }

    public Namespace require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("namespace", name));
    }

    public Stream<Namespace> withPrefix(String prefix) {
        Stream<Namespace> unchanged = rows.find(DEFAULT.name()).isEmpty() ? Stream.of(DEFAULT) : Stream.empty();
        return Stream.concat(unchanged, rows.all().stream())
                .filter(namespace -> namespace.name().startsWith(prefix))
                .sorted(Comparator.comparing(Namespace::name));
    }
}
