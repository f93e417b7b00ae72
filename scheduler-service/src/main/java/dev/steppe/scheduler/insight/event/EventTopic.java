package dev.steppe.scheduler.insight.event;

import dev.steppe.scheduler.security.acl.AclPolicyView;
import dev.steppe.scheduler.security.acl.AclTokenView;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclTokenTable;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.config.NodePoolTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.table.Table;
import java.util.List;
import java.util.stream.Stream;

/** What an event is about. Each topic covers the edits of one table. */
enum EventTopic {
    NODE_POOL("NodePool"),
    NODE("Node"),
    SERVICE("Service"),
    JOB("Job"),
    EVALUATION("Evaluation"),
    DEPLOYMENT("Deployment"),
    ALLOCATION("Allocation"),
    QUOTA("Quota"),
    REBALANCE("Rebalance"),
    RECOMMENDATION("Recommendation"),
    ACL_TOKEN("ACLToken"),
    ACL_POLICY("ACLPolicy"),
    ACL_ROLE("ACLRole");

    private static final List<EventTopic> ALL = List.of(values());

    private final String wireName;

    EventTopic(String wireName) {
        this.wireName = wireName;
    }

    String wireName() {
        return wireName;
    }

    static boolean anyMayHaveEventsIn(StateCommit commit) {
        for (EventTopic topic : ALL) {
            if (topic.mayHaveEventsIn(commit)) {
                return true;
            }
        }
        return false;
    }

    boolean mayHaveEventsIn(StateCommit commit) {
        return commit.touches(table()) || (this == JOB && commit.touches(EvaluationTable.TABLE));
    }

    private Table<?, ?> table() {
        return switch (this) {
            case NODE_POOL -> NodePoolTable.TABLE;
            case QUOTA -> QuotaTable.TABLE;
            case NODE -> NodeTable.TABLE;
            case SERVICE -> ServiceCatalogTable.TABLE;
            case JOB -> JobTable.TABLE;
            case EVALUATION -> EvaluationTable.TABLE;
            case DEPLOYMENT -> DeploymentTable.TABLE;
            case ALLOCATION -> AllocationTable.TABLE;
            case REBALANCE -> Rebalance.TABLE;
            case RECOMMENDATION -> Recommendation.TABLE;
            case ACL_TOKEN -> AclTokenTable.TABLE;
            // As in Nomad's events, only a deleted policy has its rules parsed.
            case ACL_POLICY -> AclPolicyTable.TABLE;
            case ACL_ROLE -> AclRoleTable.TABLE;
        };
    }

    /** Garbage collection of evaluations, deployments and allocations produces no events. */
    Stream<ClusterEvent> eventsIn(StateCommit commit) {
        return switch (this) {
            case NODE_POOL -> commit.edits(NodePoolTable.TABLE).stream().map(ClusterEventFactory::ofPool);
            case ACL_TOKEN ->
                commit.edits(AclTokenTable.TABLE).stream()
                        .map(edit -> ClusterEventFactory.ofAcl(
                                this, edit, List.of(), () -> AclTokenView.of(edit.latest(), commit.after())));
            case ACL_POLICY ->
                commit.edits(AclPolicyTable.TABLE).stream()
                        .map(edit -> ClusterEventFactory.ofAcl(
                                this,
                                edit,
                                List.of(),
                                () -> edit.after() == null ? AclPolicyView.of(edit.latest()) : edit.latest()));
            case ACL_ROLE ->
                commit.edits(AclRoleTable.TABLE).stream()
                        .map(edit -> ClusterEventFactory.ofAcl(
                                this, edit, List.of(edit.latest().name()), edit::latest));
            case QUOTA -> commit.edits(QuotaTable.TABLE).stream().map(ClusterEventFactory::ofQuota);
            case NODE -> commit.edits(NodeTable.TABLE).stream().map(ClusterEventFactory::ofNode);
            case SERVICE -> commit.edits(ServiceCatalogTable.TABLE).stream().map(ClusterEventFactory::ofService);
            case RECOMMENDATION ->
                commit.edits(Recommendation.TABLE).stream().map(ClusterEventFactory::ofRecommendation);
            case JOB -> ClusterEventFactory.ofJobs(commit);
            case REBALANCE -> puts(commit, Rebalance.TABLE).map(ClusterEventFactory::ofRebalance);
            case EVALUATION ->
                puts(commit, EvaluationTable.TABLE)
                        .map(edit -> ClusterEventFactory.ofEvaluation(edit.latest(), commit.after()));
            case DEPLOYMENT -> puts(commit, DeploymentTable.TABLE).map(ClusterEventFactory::ofDeployment);
            case ALLOCATION ->
                puts(commit, AllocationTable.TABLE).map(edit -> ClusterEventFactory.ofAllocation(edit, commit.after()));
        };
    }

    private static <V> Stream<RowEdit<String, V>> puts(StateCommit commit, Table<String, V> table) {
        return commit.edits(table).stream().filter(edit -> edit.after() != null);
    }
}
