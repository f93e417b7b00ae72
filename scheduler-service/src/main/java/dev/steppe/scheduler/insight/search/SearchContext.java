package dev.steppe.scheduler.insight.search;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import java.util.List;
import java.util.stream.Stream;

/** A kind of thing that can be searched for. */
enum SearchContext {
    JOBS,
    EVALS,
    ALLOCS,
    NODES,
    NODE_POOLS,
    DEPLOYMENT,
    NAMESPACES,
    SCALING_POLICY,
    VARS,
    QUOTAS,
    PLUGINS,
    VOLUMES;

    private static final String ALL = "all";

    static List<SearchContext> named(String name) {
        List<SearchContext> found = Stream.of(values())
                .filter(it -> name.equals(ALL) || it.wireName().equals(name))
                .toList();
        if (found.isEmpty()) {
            throw Refusal.invalid("Context must be \"all\" or one of %s, but is %s"
                    .formatted(Stream.of(values()).map(SearchContext::wireName).toList(), Problems.quote(name)));
        }
        return found;
    }

    boolean isOpenTo(CallerPermissions rights) {
        return switch (this) {
            case JOBS, EVALS, ALLOCS, DEPLOYMENT, SCALING_POLICY -> rights.hasAnywhere(AclCapability.READ_JOB);
            case NODES -> rights.has(AclCapability.READ_NODES);
            case NODE_POOLS -> rights.hasAnywhere(AclCapability.READ_POOL);
            case VARS -> rights.hasAnywhere(AclCapability.LIST_VARIABLES);
            case NAMESPACES, QUOTAS, PLUGINS, VOLUMES -> true;
        };
    }

    String wireName() {
        return Json.name(this);
    }
}
