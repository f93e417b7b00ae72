package dev.steppe.scheduler.insight.search;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.volume.CsiPluginViews;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.config.NodePool;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds IDs by their first characters. */
record PrefixSearch(ClusterState state, Predicate<String> namespaces, CallerPermissions rights, String prefix) {
    static final int MAX_SHOWN = 20;

    SearchResponse<String> in(List<SearchContext> contexts) {
        SearchResponse<String> found = SearchResponse.nothing(state);
        for (SearchContext context : contexts) {
            List<String> ids = ids(context).limit(MAX_SHOWN + 1).toList();
            found.matches()
                    .put(
                            context.wireName(),
                            ids.isEmpty() ? null : ids.stream().limit(MAX_SHOWN).toList());
            found.truncations().put(context.wireName(), ids.size() > MAX_SHOWN);
        }
        return found;
    }

    Stream<String> ids(SearchContext context) {
        return switch (context) {
            case JOBS ->
                coveredNamespaces()
                        .flatMap(name -> state.jobs().withPrefix(name, prefix))
                        .map(job -> job.key().id());
            case EVALS ->
                state.evaluations()
                        .withPrefix(prefix)
                        .filter(it -> showsJobsOf(it.namespace()))
                        .map(Evaluation::id);
            case ALLOCS ->
                state.allocations()
                        .withPrefix(prefix)
                        .filter(it -> showsJobsOf(it.job().namespace()))
                        .map(Allocation::id);
            case DEPLOYMENT ->
                state.deployments()
                        .withPrefix(prefix)
                        .filter(it -> showsJobsOf(it.namespace()))
                        .map(Deployment::id);
            case SCALING_POLICY ->
                state.scalingPolicies()
                        .withPrefix(prefix)
                        .filter(it -> showsJobsOf(ScalingPolicyTable.jobOf(it).namespace()))
                        .map(ScalingPolicy::id);
            case NODES -> state.nodes().withPrefix(prefix).map(Node::id);
            case NODE_POOLS ->
                state.nodePools()
                        .withPrefix(prefix)
                        .map(NodePool::name)
                        .filter(name -> rights.has(AclCapability.READ_POOL, name));
            case NAMESPACES ->
                state.namespaces().withPrefix(prefix).map(Namespace::name).filter(rights::maySeeNamespace);
            case QUOTAS ->
                state.quotas()
                        .withPrefix(prefix)
                        .map(Quota::name)
                        .filter(name -> rights.mayReadQuota(state.quotas(), name));
            case VARS -> variables(prefix).map(VariableTable.EncryptedVariable::path);
            case PLUGINS -> rights.has(AclCapability.READ_PLUGINS) ? CsiPluginViews.ids(state, prefix) : Stream.empty();
            case VOLUMES ->
                state.namespaces()
                        .withPrefix("")
                        .map(Namespace::name)
                        .filter(name -> namespaces.test(name)
                                && (rights.has(AclCapability.CSI_LIST_VOLUME, name)
                                        || rights.has(AclCapability.CSI_READ_VOLUME, name)))
                        .flatMap(name -> state.volumes().withPrefix(name, prefix))
                        .map(it -> it.spec().id());
        };
    }

    boolean showsJobsOf(String namespace) {
        return namespaces.test(namespace) && rights.has(AclCapability.READ_JOB, namespace);
    }

    Stream<VariableTable.EncryptedVariable> variables(String start) {
        return state.variables().namespaces().stream()
                .filter(namespaces)
                .flatMap(namespace -> state.variables().withPrefix(namespace, start))
                .filter(row -> rights.has(AclCapability.LIST_VARIABLES, row.namespace(), row.path()));
    }

    Stream<String> coveredNamespaces() {
        return state.namespaces().withPrefix("").map(Namespace::name).filter(this::showsJobsOf);
    }
}
