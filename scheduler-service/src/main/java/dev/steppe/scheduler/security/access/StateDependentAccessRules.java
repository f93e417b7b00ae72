package dev.steppe.scheduler.security.access;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The access rules that look up an object in the state, or a detail of the caller's token. */
final class StateDependentAccessRules {
    private static final Set<String> TOPICS_OF_JOBS =
            Set.of("Job", "Allocation", "Deployment", "Evaluation", "Service", "Recommendation");
    private static final Set<String> TOPICS_OF_NODES = Set.of("Node", "NodeDrain", "Rebalance");
    private static final Set<String> ISOLATING_DRIVERS = Set.of("docker", "exec", "podman");

    static final RoutePermissionRule ANYTHING_IN_NAMESPACE = RoutePermissionRule.of(
            "any capability in the namespace", access -> access.rights().maySeeNamespace(access.path("name")));

    static final RoutePermissionRule QUOTA = RoutePermissionRule.of(
            "quota:read, or any capability in a namespace that has the quota",
            access -> access.rights().mayReadQuota(access.state().quotas(), access.path("name")));

    /** The controller leaves out the quotas that the caller may not read. */
    static final RoutePermissionRule ANY_QUOTA = RoutePermissionRule.of(
            "quota:read, or any capability in a namespace that has a quota",
            access -> access.rights().has(AclCapability.READ_QUOTAS)
                    || access.state()
                            .quotas()
                            .withPrefix("")
                            .anyMatch(it ->
                                    access.rights().mayReadQuota(access.state().quotas(), it.name())));

    static final RoutePermissionRule OWN_TOKEN = own(
            "that token",
            access -> access.rights()
                    .token()
                    .filter(own -> own.accessorId().equals(access.path("id")))
                    .isPresent());
    static final RoutePermissionRule OWN_POLICY =
            own("a token with that policy", access -> access.rights().policies().contains(access.path("name")));
    static final RoutePermissionRule OWN_ROLE = own(
            "a token with that role",
            access -> rolesOf(access).anyMatch(role -> role.id().equals(access.path("id"))));
    static final RoutePermissionRule OWN_ROLE_BY_NAME = own(
            "a token with that role",
            access -> rolesOf(access).anyMatch(role -> role.name().equals(access.path("name"))));

    static final RoutePermissionRule CATALOG = new RoutePermissionRule(
            "read-job in the namespace",
            access -> access.inEveryNamespace()
                    ? access.rights().workload().isPresent() || access.rights().hasAnywhere(AclCapability.READ_JOB)
                    : access.rights().mayReadCatalog(access.namespace()),
            CallerPermissions::mayReadCatalog);

    /** The controller leaves out each kind of thing that the caller may not read. */
    static final RoutePermissionRule SEARCH = new RoutePermissionRule(
            "the right to read jobs, variables, nodes, quotas or node pools",
            access -> access.rights().maySeeNamespace(access.namespace())
                    || Stream.of(
                                    AclCapability.READ_JOB,
                                    AclCapability.LIST_VARIABLES,
                                    AclCapability.READ_NODES,
                                    AclCapability.READ_QUOTAS,
                                    AclCapability.READ_POOL)
                            .anyMatch(access.rights()::hasAnywhere),
            CallerPermissions::maySeeNamespace);

    static final RoutePermissionRule EVENTS = RoutePermissionRule.of(
                    "read-job for the topics of jobs, node:read for Node and Rebalance, quota:read for Quota, and a management token for any other or for all",
                    access -> access.rights().isManagement()
                            || (!access.all("topic").isEmpty()
                                    && access.all("topic").stream().allMatch(topic -> mayFollow(topic, access))))
            .filteredBy(AclCapability.READ_JOB);

    /** A command in a task that shares the node's file system is in effect a command on the node. */
    static final RoutePermissionRule ISOLATED_OR_NODE_EXEC = RoutePermissionRule.of(
            "alloc-node-exec if the task is not isolated from its node",
            access -> access.state()
                    .allocations()
                    .find(access.path("id"))
                    .map(allocation -> access.rights()
                                    .has(
                                            AclCapability.ALLOC_NODE_EXEC,
                                            allocation.job().namespace())
                            || isIsolated(allocation, access))
                    .orElse(true));

    private StateDependentAccessRules() {}

    static RoutePermissionRule ofAllocation(AclCapability... anyOf) {
        return RoutePermissionRule.inObjectsNamespace(
                (state, id) ->
                        state.allocations().find(id).map(found -> found.job().namespace()),
                anyOf);
    }

    static RoutePermissionRule ofEvaluation(AclCapability... anyOf) {
        return RoutePermissionRule.inObjectsNamespace(
                (state, id) -> state.evaluations().find(id).map(Evaluation::namespace), anyOf);
    }

    static RoutePermissionRule ofDeployment(AclCapability... anyOf) {
        return RoutePermissionRule.inObjectsNamespace(
                (state, id) -> state.deployments().find(id).map(Deployment::namespace), anyOf);
    }

    static RoutePermissionRule ofScalingPolicy(AclCapability... anyOf) {
        return RoutePermissionRule.inObjectsNamespace(
                (state, id) -> state.scalingPolicies()
                        .rows()
                        .find(id)
                        .map(policy -> ScalingPolicyTable.jobOf(policy).namespace()),
                anyOf);
    }

    static RoutePermissionRule ofRecommendation(AclCapability... anyOf) {
        return RoutePermissionRule.inObjectsNamespace(
                (state, id) -> state.rows(Recommendation.TABLE).find(id).map(Recommendation::namespace), anyOf);
    }

    static RoutePermissionRule ofPool(AclCapability capability) {
        return RoutePermissionRule.of(
                capability + " on the pool", access -> access.rights().has(capability, access.path("name")));
    }

    static RoutePermissionRule ofVariable(AclCapability capability) {
        return RoutePermissionRule.of(
                capability + " on the path",
                access -> access.rights()
                        .has(
                                capability,
                                access.namespace(),
                                access.path("slashAndPath").replaceFirst("^/", "")));
    }

    /**
     * For a route whose body names its target: the controller must call {@code CallerPermissions.require} on that
     * target.
     */
    static RoutePermissionRule narrowedByController(AclCapability capability) {
        return RoutePermissionRule.of(
                capability.toString(), access -> access.rights().hasAnywhere(capability));
    }

    private static RoutePermissionRule own(String what, Predicate<RoutePermissionInputs> isOwn) {
        return RoutePermissionRule.of(
                "a management token, or " + what, access -> access.rights().isManagement() || isOwn.test(access));
    }

    private static Stream<AclRole> rolesOf(RoutePermissionInputs access) {
        return access.rights().token().stream().flatMap(access.state().aclRoles()::of);
    }

    private static boolean mayFollow(String topicAndKey, RoutePermissionInputs access) {
        String topic = topicAndKey.split(":", 2)[0];
        if (topic.equals("Quota")) {
            return access.rights().has(AclCapability.READ_QUOTAS);
        }
        return TOPICS_OF_NODES.contains(topic)
                ? access.rights().has(AclCapability.READ_NODES)
                : TOPICS_OF_JOBS.contains(topic)
                        && RoutePermissionRule.listing(AclCapability.READ_JOB)
                                .allows()
                                .test(access);
    }

    /**
     * If the request does not name exactly one known task, the agent could pick any, so every task must be isolated.
     */
    private static boolean isIsolated(Allocation allocation, RoutePermissionInputs access) {
        List<Task> tasks = access.state()
                .jobs()
                .of(allocation)
                .group(allocation.group())
                .map(TaskGroup::tasks)
                .orElse(List.of());
        List<Task> named = tasks.stream()
                .filter(task -> List.of(task.name()).equals(access.all("task")))
                .toList();
        return !tasks.isEmpty()
                && (named.isEmpty() ? tasks : named)
                        .stream().allMatch(task -> isolates(task.driver(), allocation.nodeId(), access.state()));
    }

    /** Only the allocation's own node is asked about a plug-in, so a node that lies exposes no other. */
    static boolean isolates(String driver, String nodeId, StateTableReadAccess state) {
        return DriverSchema.isBuiltIn(driver)
                ? ISOLATING_DRIVERS.contains(driver)
                : state.nodes()
                        .find(nodeId)
                        .map(node -> node.drivers().get(driver))
                        .map(Node.Driver::schema)
                        .filter(schema -> schema.isolation() != DriverSchema.Isolation.NONE)
                        .isPresent();
    }
}
