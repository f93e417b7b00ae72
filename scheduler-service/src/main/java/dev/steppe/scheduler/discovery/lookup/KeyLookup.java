package dev.steppe.scheduler.discovery.lookup;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.util.List;
import java.util.function.Predicate;

/**
 * Answers one task's template queries for keys. It may read what the policies bound to it allow, and what anyone may.
 *
 * @param mayReadVariable since a variable of the same name stands in for a key that is missing
 */
record KeyLookup(KeyValueTable keys, List<CallerPermissions> rights, Predicate<String> mayReadVariable) {
    static BlockingQueryWatchScope scopeOf(Lookup.Query query) {
        return query.kind() == Lookup.Kind.KEY
                ? KeyValueTable.scopeOf(query.name())
                : KeyValueTable.scopeOfPrefix(prefixOf(query));
    }

    Lookup.Answer answer(Lookup.Query query) {
        String name = query.name();
        boolean single = query.kind() == Lookup.Kind.KEY;
        if (single && !mayRead(name) && !mayReadVariable.test(name)) {
            throw CallerPermissions.denied(
                    "a policy, bound to the job, that lets it read the key or the variable " + Problems.quote(name));
        }
        return Lookup.Answer.ofKeys((single ? keys.find(name).stream() : keys.withPrefix(prefixOf(query)))
                .filter(row -> mayRead(row.key()))
                .map(KeyValueTable.StoredKey::pair)
                .toList());
    }

    private boolean mayRead(String key) {
        return rights.stream().anyMatch(granted -> granted.has(AclCapability.READ_KEY, key));
    }

    private static String prefixOf(Lookup.Query query) {
        return query.name().isEmpty() ? "" : query.name() + "/";
    }
}
