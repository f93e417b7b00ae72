package dev.steppe.scheduler.api;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;

/** A bean that stores one kind of object for {@code steppe import}, with the checks of that kind's own route. */
public interface ObjectImporter {
    ImportKind kind();

    /**
     * The object of that name as a record or JSON, with its secrets in the clear, so that two can be compared. Indexes and
     * times at its top level are ignored.
     */
    Optional<?> find(StateTableReadAccess state, ImportedObject object);

    /** Checks what needs no state, off the writer's thread. The command creates or replaces the object. */
    Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems);

    /** Whether what {@link #find} gives is a default that nobody has set. */
    default boolean isBuiltIn(StateTableReadAccess state, ImportedObject object) {
        return false;
    }
}
