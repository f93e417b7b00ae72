package dev.steppe.scheduler.security.access;

import static dev.steppe.scheduler.api.rights.AclCapability.ALLOC_EXEC;
import static dev.steppe.scheduler.api.rights.AclCapability.ALLOC_LIFECYCLE;
import static dev.steppe.scheduler.api.rights.AclCapability.DELETE_POOL;
import static dev.steppe.scheduler.api.rights.AclCapability.DESTROY_VARIABLE;
import static dev.steppe.scheduler.api.rights.AclCapability.DISPATCH_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.LIST_JOBS;
import static dev.steppe.scheduler.api.rights.AclCapability.LIST_SCALING_POLICIES;
import static dev.steppe.scheduler.api.rights.AclCapability.PARSE_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_AGENT;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_FS;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_JOB_SCALING;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_KEY;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_LOGS;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_NODES;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_OPERATOR;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_POOL;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_SCALING_POLICY;
import static dev.steppe.scheduler.api.rights.AclCapability.READ_VARIABLE;
import static dev.steppe.scheduler.api.rights.AclCapability.SCALE_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.SUBMIT_JOB;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_KEY;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_NODES;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_OPERATOR;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_POOL;
import static dev.steppe.scheduler.api.rights.AclCapability.WRITE_VARIABLE;
import static dev.steppe.scheduler.security.access.HttpVerb.DELETE;
import static dev.steppe.scheduler.security.access.HttpVerb.READ;
import static dev.steppe.scheduler.security.access.HttpVerb.WRITE;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.ANY_TOKEN;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.FILTERED;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.MANAGEMENT;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.PUBLIC;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.inBodysNamespace;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.inNamespace;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.listing;
import static dev.steppe.scheduler.security.access.RoutePermissionRule.requiring;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofAllocation;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofDeployment;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofEvaluation;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofPool;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofScalingPolicy;
import static dev.steppe.scheduler.security.access.StateDependentAccessRules.ofVariable;

import dev.steppe.scheduler.api.rights.AclCapability;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every route of the public API, and who may call it. With ACLs on, a route that is not here is denied to all. */
final class RouteAccessRules {
    record Route(HttpVerb verb, String pattern) {}

    private final Map<Route, RoutePermissionRule> rules = new LinkedHashMap<>();

    RouteAccessRules() {
        cluster();
        jobs();
        allocationsEvaluationsAndDeployments();
        nodes();
        volumes();
        servicesVariablesAndEvents();
        acls();
        gatewayAndAgentRoutes();
    }

    Map<Route, RoutePermissionRule> all() {
        return Collections.unmodifiableMap(rules);
    }

    private void cluster() {
        add(READ, PUBLIC, "/v1/status/leader", "/v1/status/peers", "/v1/regions", "/v1/agent/health", "/v1/metrics");
        add(READ, requiring(READ_AGENT), "/v1/agent/self");
        add(READ, requiring(READ_NODES), "/v1/agent/members", "/v1/steppe/redundancy");
        add(READ, requiring(READ_OPERATOR), "/v1/operator/scheduler/configuration", "/v1/steppe/cluster/upgrade");
        add(WRITE, requiring(WRITE_OPERATOR), "/v1/operator/scheduler/configuration", "/v1/steppe/cluster/upgrade");
        add(READ, requiring(READ_OPERATOR), "/v1/operator/autopilot/health");
        add(READ, MANAGEMENT, "/v1/operator/raft/configuration");
        add(DELETE, MANAGEMENT, "/v1/operator/raft/peer");
        add(WRITE, MANAGEMENT, "/v1/steppe/raft/transfer-leadership");
        add(READ, requiring(READ_OPERATOR).and(requiring(READ_NODES)), "/v1/steppe/doctor");
        add(READ, MANAGEMENT, "/v1/operator/snapshot", "/v1/steppe/import");
        add(WRITE, MANAGEMENT, "/v1/steppe/import");
        add(
                WRITE,
                MANAGEMENT,
                "/v1/operator/snapshot",
                "/v1/steppe/snapshot/dry-run",
                "/v1/system/gc",
                "/v1/system/reconcile/summaries");
        // These four need the federation's secret, which their controller checks.
        add(WRITE, inNamespace(SUBMIT_JOB), "/v1/steppe/federation/offer");
        add(WRITE, PUBLIC, "/v1/steppe/federation/order");
        add(READ, PUBLIC, "/v1/steppe/federation/progress", "/v1/steppe/federation/shared");
        add(READ, FILTERED, "/v1/namespaces");
        add(READ, StateDependentAccessRules.ANYTHING_IN_NAMESPACE, "/v1/namespace/{name}");
        add(WRITE, MANAGEMENT, "/v1/namespace", "/v1/namespace/{name}");
        add(DELETE, MANAGEMENT, "/v1/namespace/{name}");
        add(READ, StateDependentAccessRules.ANY_QUOTA, "/v1/quotas", "/v1/quota-usages");
        add(READ, StateDependentAccessRules.QUOTA, "/v1/quota/{name}", "/v1/quota/usage/{name}");
        add(WRITE, requiring(AclCapability.WRITE_QUOTAS), "/v1/quota", "/v1/quota/{name}");
        add(DELETE, requiring(AclCapability.WRITE_QUOTAS), "/v1/quota/{name}");
    }

    private void jobs() {
        add(READ, listing(LIST_JOBS), "/v1/jobs", "/v1/steppe/jobs");
        add(READ, inNamespace(READ_JOB), "/v1/steppe/job/{id}/health");
        add(
                READ,
                inNamespace(READ_JOB),
                "/v1/job/{id}",
                "/v1/job/{id}/summary",
                "/v1/job/{id}/submission",
                "/v1/job/{id}/versions");
        add(
                READ,
                inNamespace(READ_JOB),
                "/v1/job/{id}/allocations",
                "/v1/job/{id}/evaluations",
                "/v1/job/{id}/services");
        add(READ, inNamespace(READ_JOB), "/v1/job/{id}/deployment", "/v1/job/{id}/deployments");
        add(WRITE, inBodysNamespace(SUBMIT_JOB), "/v1/jobs", "/v1/job/{id}", "/v1/job/{id}/plan");
        add(READ, inNamespace(READ_JOB), "/v1/steppe/job/{id}/explain", "/v1/steppe/job/{id}/queue");
        add(READ, inNamespace(READ_JOB), "/v1/steppe/job/{id}/cut-over");
        add(WRITE, inNamespace(SUBMIT_JOB), "/v1/steppe/job/{id}/cut-over", "/v1/steppe/job/{id}/cut-over/end");
        add(WRITE, inBodysNamespace(READ_JOB), "/v1/validate/job");
        add(WRITE, inNamespace(SUBMIT_JOB), "/v1/job/{id}/revert", "/v1/job/{id}/stable", "/v1/job/{id}/evaluate");
        add(DELETE, inNamespace(SUBMIT_JOB), "/v1/job/{id}", "/v1/steppe/job/{id}/queue");
        add(WRITE, inNamespace(DISPATCH_JOB), "/v1/job/{id}/dispatch");
        add(WRITE, inNamespace(DISPATCH_JOB, SUBMIT_JOB), "/v1/job/{id}/periodic/force");
        add(READ, inNamespace(READ_JOB_SCALING, READ_JOB), "/v1/job/{id}/scale");
        add(WRITE, inNamespace(SCALE_JOB, SUBMIT_JOB), "/v1/job/{id}/scale");
        add(
                READ,
                listing(LIST_SCALING_POLICIES, READ_JOB).orIf(RoutePermissionInputs::inEveryNamespace),
                "/v1/scaling/policies");
        add(READ, ofScalingPolicy(READ_SCALING_POLICY, READ_JOB), "/v1/scaling/policy/{id}");

        add(READ, inNamespace(READ_JOB), "/v1/steppe/job/{id}/recommend", "/v1/steppe/job/{id}/usage");
        add(WRITE, inNamespace(SUBMIT_JOB), "/v1/steppe/job/{id}/resize");
        add(READ, listing(READ_JOB, AclCapability.SUBMIT_RECOMMENDATION, SUBMIT_JOB), "/v1/recommendations");
        add(READ, StateDependentAccessRules.ofRecommendation(READ_JOB), "/v1/recommendation/{id}");
        add(WRITE, inBodysNamespace(AclCapability.SUBMIT_RECOMMENDATION, SUBMIT_JOB), "/v1/recommendation");
        add(WRITE, inBodysNamespace(SUBMIT_JOB), "/v1/recommendations/apply");
    }

    private void allocationsEvaluationsAndDeployments() {
        add(READ, listing(READ_JOB), "/v1/allocations", "/v1/evaluations", "/v1/evaluations/count", "/v1/deployments");
        add(READ, ofAllocation(READ_JOB), "/v1/allocation/{id}", "/v1/allocation/{id}/services");
        add(WRITE, ofAllocation(ALLOC_LIFECYCLE), "/v1/allocation/{id}/stop");
        add(READ, ofEvaluation(READ_JOB), "/v1/evaluation/{id}", "/v1/evaluation/{id}/allocations");
        add(DELETE, MANAGEMENT, "/v1/evaluations");
        add(READ, ofDeployment(READ_JOB), "/v1/deployment/{id}", "/v1/deployment/allocations/{id}");
        add(
                WRITE,
                ofDeployment(SUBMIT_JOB),
                "/v1/deployment/fail/{id}",
                "/v1/deployment/pause/{id}",
                "/v1/deployment/promote/{id}");
        add(WRITE, ofDeployment(SUBMIT_JOB), "/v1/deployment/allocation-health/{id}", "/v1/deployment/unblock/{id}");
    }

    private void nodes() {
        add(READ, requiring(READ_NODES), "/v1/nodes", "/v1/node/{id}", "/v1/steppe/node/{id}/allocated");
        add(READ, requiring(READ_NODES).filteredBy(READ_JOB), "/v1/node/{id}/allocations");
        add(READ, requiring(READ_NODES).filteredBy(READ_JOB), "/v1/steppe/overview");
        add(READ, inBodysNamespace(READ_JOB), "/v1/steppe/usage");
        add(WRITE, requiring(WRITE_NODES), "/v1/node/{id}/drain", "/v1/node/{id}/eligibility");
        add(WRITE, requiring(WRITE_NODES), "/v1/node/{id}/evaluate", "/v1/node/{id}/purge");
        add(WRITE, requiring(READ_NODES), "/v1/steppe/what-if");
        add(READ, requiring(READ_NODES), "/v1/steppe/rebalance");
        // Its controller asks for the right to write, unless it is a dry run.
        add(WRITE, requiring(READ_NODES), "/v1/steppe/rebalance");
        add(DELETE, requiring(WRITE_NODES), "/v1/steppe/rebalance");
        add(READ, FILTERED, "/v1/node/pools");
        add(READ, ofPool(READ_POOL), "/v1/node/pool/{name}");
        add(READ, ofPool(READ_POOL).and(requiring(READ_NODES)), "/v1/node/pool/{name}/nodes");
        add(READ, listing(READ_JOB).and(ofPool(READ_POOL)), "/v1/node/pool/{name}/jobs");
        add(
                WRITE,
                StateDependentAccessRules.narrowedByController(WRITE_POOL),
                "/v1/node/pools",
                "/v1/node/pool/{name}");
        add(DELETE, ofPool(DELETE_POOL), "/v1/node/pool/{name}");
    }

    private void volumes() {
        add(READ, listing(AclCapability.CSI_LIST_VOLUME, AclCapability.CSI_READ_VOLUME), "/v1/volumes");
        add(READ, inNamespace(AclCapability.CSI_READ_VOLUME, AclCapability.CSI_MOUNT_VOLUME), "/v1/volume/csi/{id}");
        add(
                WRITE,
                inBodysNamespace(AclCapability.CSI_WRITE_VOLUME),
                "/v1/volume/csi/{id}",
                "/v1/volume/csi/{id}/create");
        RoutePermissionRule writer = inNamespace(AclCapability.CSI_WRITE_VOLUME);
        add(DELETE, writer, "/v1/volume/csi/{id}", "/v1/volume/csi/{id}/delete", "/v1/volume/csi/{id}/detach");
        add(WRITE, writer, "/v1/volumes/snapshot");
        // A plug-in's snapshots and unregistered volumes belong to no namespace.
        RoutePermissionRule plugins = requiring(AclCapability.READ_PLUGINS);
        add(READ, plugins, "/v1/plugins", "/v1/plugin/csi/{id}");
        add(
                READ,
                inNamespace(AclCapability.CSI_LIST_VOLUME).and(plugins),
                "/v1/volumes/snapshot",
                "/v1/volumes/external");
        add(DELETE, writer.and(plugins), "/v1/volumes/snapshot");
    }

    private void servicesVariablesAndEvents() {
        add(
                READ,
                StateDependentAccessRules.CATALOG.orIf(RoutePermissionInputs::inEveryNamespace),
                "/v1/services",
                "/v1/steppe/services");
        add(READ, StateDependentAccessRules.CATALOG, "/v1/service/{name}");
        add(DELETE, inNamespace(SUBMIT_JOB), "/v1/service/{name}/{id}");
        add(READ, StateDependentAccessRules.narrowedByController(READ_KEY), "/v1/steppe/kv/{*key}");
        add(WRITE, StateDependentAccessRules.narrowedByController(WRITE_KEY), "/v1/steppe/kv/{*key}");
        add(DELETE, StateDependentAccessRules.narrowedByController(WRITE_KEY), "/v1/steppe/kv/{*key}");

        add(READ, FILTERED, "/v1/vars");
        add(READ, ofVariable(READ_VARIABLE), "/v1/var/{*slashAndPath}");
        add(WRITE, StateDependentAccessRules.narrowedByController(WRITE_VARIABLE), "/v1/var/{*slashAndPath}");
        add(DELETE, ofVariable(DESTROY_VARIABLE), "/v1/var/{*slashAndPath}");
        add(WRITE, StateDependentAccessRules.SEARCH, "/v1/search", "/v1/search/fuzzy");
        add(READ, StateDependentAccessRules.EVENTS, "/v1/event/stream");
    }

    private void acls() {
        add(READ, PUBLIC, "/.well-known/jwks.json", "/.well-known/openid-configuration");
        add(READ, MANAGEMENT, "/v1/operator/keyring/keys");
        add(WRITE, MANAGEMENT, "/v1/operator/keyring/rotate");
        add(DELETE, MANAGEMENT, "/v1/operator/keyring/key/{id}");
        add(WRITE, PUBLIC, "/v1/acl/bootstrap", "/v1/acl/token/onetime/exchange");
        add(READ, PUBLIC, "/v1/acl/auth-methods");
        add(WRITE, PUBLIC, "/v1/acl/login", "/v1/acl/oidc/auth-url", "/v1/acl/oidc/complete-auth");
        add(READ, MANAGEMENT, "/v1/acl/binding-rules");
        add(WRITE, MANAGEMENT, "/v1/acl/auth-method", "/v1/acl/binding-rule");
        for (HttpVerb verb : List.of(READ, WRITE, DELETE)) {
            add(verb, MANAGEMENT, "/v1/acl/auth-method/{name}", "/v1/acl/binding-rule/{id}");
        }
        add(READ, ANY_TOKEN, "/v1/acl/token/self");
        add(WRITE, ANY_TOKEN, "/v1/acl/token/onetime");
        add(READ, StateDependentAccessRules.OWN_TOKEN, "/v1/acl/token/{id}");
        add(READ, StateDependentAccessRules.OWN_POLICY, "/v1/acl/policy/{name}");
        add(READ, StateDependentAccessRules.OWN_ROLE, "/v1/acl/role/{id}");
        add(READ, StateDependentAccessRules.OWN_ROLE_BY_NAME, "/v1/acl/role/name/{name}");
        add(READ, FILTERED, "/v1/acl/policies", "/v1/acl/roles", "/v1/steppe/capabilities");
        // Their controller checks the rights on the destination.
        String intention = "/v1/steppe/intention/{source}/{destination}";
        add(READ, FILTERED, "/v1/steppe/intentions", intention, intention + "/check");
        RoutePermissionRule writer = RoutePermissionRule.of(
                "a service rule with intentions = \"write\"",
                it -> it.rights().hasAnywhere(AclCapability.WRITE_INTENTIONS));
        add(WRITE, writer, intention);
        add(DELETE, writer, intention);
        add(READ, MANAGEMENT, "/v1/acl/tokens", "/v1/sentinel/policies", "/v1/sentinel/policy/{name}");
        add(WRITE, MANAGEMENT, "/v1/acl/token", "/v1/acl/token/{id}", "/v1/acl/role", "/v1/acl/role/{id}");
        add(WRITE, MANAGEMENT, "/v1/acl/policy/{name}", "/v1/sentinel/policy/{name}");
        add(
                DELETE,
                MANAGEMENT,
                "/v1/acl/token/{id}",
                "/v1/acl/role/{id}",
                "/v1/acl/policy/{name}",
                "/v1/sentinel/policy/{name}");
    }

    /** The gateway and the agents serve these routes, after a scheduler has authorized the request. */
    private void gatewayAndAgentRoutes() {
        add(WRITE, inNamespace(PARSE_JOB, SUBMIT_JOB), "/v1/jobs/parse", "/v1/steppe/job-file");
        add(READ, ofAllocation(READ_LOGS, READ_FS), "/v1/client/fs/logs/{id}");
        add(READ, ofAllocation(READ_FS), "/v1/client/fs/ls/{id}", "/v1/client/fs/stat/{id}", "/v1/client/fs/cat/{id}");
        add(READ, ofAllocation(READ_FS), "/v1/client/fs/readat/{id}", "/v1/client/fs/stream/{id}");
        add(
                READ,
                ofAllocation(READ_JOB),
                "/v1/client/allocation/{id}/stats",
                "/v1/client/allocation/{id}/checks",
                "/v1/allocation/{id}/checks");
        add(
                READ,
                ofAllocation(ALLOC_EXEC).and(StateDependentAccessRules.ISOLATED_OR_NODE_EXEC),
                "/v1/client/allocation/{id}/exec");
        add(
                WRITE,
                ofAllocation(ALLOC_LIFECYCLE),
                "/v1/client/allocation/{id}/restart",
                "/v1/client/allocation/{id}/signal");
        add(READ, requiring(READ_NODES), "/v1/client/stats", "/v1/client/metadata");
        add(WRITE, requiring(WRITE_NODES), "/v1/client/metadata");
        for (HttpVerb verb : List.of(READ, WRITE)) {
            add(verb, ofAllocation(SUBMIT_JOB), "/v1/client/allocation/{id}/gc");
            add(verb, requiring(WRITE_NODES), "/v1/client/gc");
        }
    }

    private void add(HttpVerb verb, RoutePermissionRule rule, String... patterns) {
        for (String pattern : patterns) {
            if (rules.put(new Route(verb, pattern), rule) != null) {
                throw new IllegalStateException("two rules for " + verb + " " + pattern);
            }
        }
    }
}
