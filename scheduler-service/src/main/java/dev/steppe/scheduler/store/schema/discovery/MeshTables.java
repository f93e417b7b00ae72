package dev.steppe.scheduler.store.schema.discovery;

import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import dev.steppe.scheduler.store.table.Table;
import java.util.List;

/** The intentions, by {@link Intention#key}, and the names that are claimed in the mesh. */
public final class MeshTables {
    public static final Table<String, Intention> INTENTIONS = new Table<>(
            "intention",
            String.class,
            Intention.class,
            row -> Intention.key(row.source(), row.destination()),
            Intention::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of());

    public static final Table<String, MeshService> SERVICES = new Table<>(
            "mesh-service",
            String.class,
            MeshService.class,
            MeshService::name,
            MeshService::modifyIndex,
            (row, before, index, now) -> row.withModifyIndex(index),
            List.of());

    private MeshTables() {}
}
