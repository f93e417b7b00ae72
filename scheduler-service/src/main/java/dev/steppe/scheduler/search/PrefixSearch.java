package dev.steppe.scheduler.search;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.Namespace;
import dev.steppe.scheduler.state.NodePool;
import dev.steppe.scheduler.state.ScalingPolicies;
import dev.steppe.scheduler.state.State;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds IDs by their first characters. */
record PrefixSearch(State state, Predicate<String> namespaces, String prefix) {
    static final int MOST_SHOWN = 20;

    Found<String> in(List<Context> contexts) {
        Found<String> found = Found.nothing(state);
        for (Context context : contexts) {
            List<String> ids = ids(context).limit(MOST_SHOWN + 1).toList();
            found.matches()
                    .put(
                            context.wireName(),
                            ids.isEmpty()
                                    ? null
                                    : ids.stream().limit(MOST_SHOWN).toList());
            found.truncations().put(context.wireName(), ids.size() > MOST_SHOWN);
        }
        return found;
    }

    Stream<String> ids(Context context) {
        return switch (context) {
            case JOBS ->
                coveredNamespaces()
                        .flatMap(name -> state.jobs().withPrefix(name, prefix))
                        .map(job -> job.key().id());
            case EVALS ->
                state.evaluations()
                        .withPrefix(prefix)
                        .filter(it -> namespaces.test(it.namespace()))
                        .map(Evaluation::id);
            case ALLOCS ->
                state.allocations()
                        .withPrefix(prefix)
                        .filter(it -> namespaces.test(it.job().namespace()))
                        .map(Allocation::id);
            case DEPLOYMENT ->
                state.deployments()
                        .withPrefix(prefix)
                        .filter(it -> namespaces.test(it.namespace()))
                        .map(Deployment::id);
            case SCALING_POLICY ->
                state.scalingPolicies()
                        .withPrefix(prefix)
                        .filter(it -> namespaces.test(ScalingPolicies.jobOf(it).namespace()))
                        .map(ScalingPolicy::id);
            case NODES -> state.nodes().withPrefix(prefix).map(Node::id);
            case NODE_POOLS -> state.nodePools().withPrefix(prefix).map(NodePool::name);
            case NAMESPACES -> state.namespaces().withPrefix(prefix).map(Namespace::name);
            case VARS, PLUGINS, VOLUMES -> Stream.empty();
        };
    }

    Stream<String> coveredNamespaces() {
        return state.namespaces().withPrefix("").map(Namespace::name).filter(namespaces);
    }
}
