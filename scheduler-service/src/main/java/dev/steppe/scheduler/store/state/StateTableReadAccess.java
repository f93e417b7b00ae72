package dev.steppe.scheduler.store.state;

import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclTokenTable;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.config.NodePoolTable;
import dev.steppe.scheduler.store.schema.config.SchedulerConfigTable;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.job.JobSummaryTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.PeriodicLaunchTable;
import dev.steppe.scheduler.store.schema.job.ScalingEventTable;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.table.TableReader;

/** Read access to every table: of a {@link ClusterState}, or of a {@link Transaction} with its changes so far. */
public interface StateTableReadAccess extends TableReader {
    /** What the cluster may store: nothing that is marked with a later {@code SinceFeatureVersion}. */
    default int featureVersion() {
        FeatureVersionRow row = rows(FeatureVersionRow.TABLE).get(FeatureVersionRow.KEY);
        return row == null ? FeatureVersions.FIRST : row.version();
    }

    default SchedulerConfigTable schedulerConfig() {
        return new SchedulerConfigTable(rows(SchedulerConfigTable.TABLE));
    }

    default AclTokenTable aclTokens() {
        return new AclTokenTable(rows(AclTokenTable.TABLE));
    }

    default AclPolicyTable aclPolicies() {
        return new AclPolicyTable(rows(AclPolicyTable.TABLE));
    }

    default AclRoleTable aclRoles() {
        return new AclRoleTable(rows(AclRoleTable.TABLE));
    }

    default NamespaceTable namespaces() {
        return new NamespaceTable(rows(NamespaceTable.TABLE));
    }

    default QuotaTable quotas() {
        return new QuotaTable(rows(QuotaTable.TABLE), this);
    }

    default NodePoolTable nodePools() {
        return new NodePoolTable(rows(NodePoolTable.TABLE));
    }

    default JobTable jobs() {
        return new JobTable(rows(JobTable.TABLE), releases());
    }

    default JobSpecReleaseTable releases() {
        return new JobSpecReleaseTable(rows(JobSpecReleaseTable.TABLE));
    }

    default JobSummaryTable summaries() {
        return new JobSummaryTable(rows(JobSummaryTable.TABLE));
    }

    default JobSubmissionTable submissions() {
        return new JobSubmissionTable(rows(JobSubmissionTable.TABLE));
    }

    default PeriodicLaunchTable periodicLaunches() {
        return new PeriodicLaunchTable(rows(PeriodicLaunchTable.TABLE));
    }

    default ScalingPolicyTable scalingPolicies() {
        return new ScalingPolicyTable(rows(ScalingPolicyTable.TABLE));
    }

    default ScalingEventTable scalingEvents() {
        return new ScalingEventTable(rows(ScalingEventTable.TABLE));
    }

    default NodeTable nodes() {
        return new NodeTable(rows(NodeTable.TABLE));
    }

    NodeIndex nodeIndex();

    default NodeCredentialTable nodeCredentials() {
        return new NodeCredentialTable(rows(NodeCredentialTable.TABLE));
    }

    default EvaluationTable evaluations() {
        return new EvaluationTable(rows(EvaluationTable.TABLE));
    }

    default DeploymentTable deployments() {
        return new DeploymentTable(rows(DeploymentTable.TABLE));
    }

    default VariableTable variables() {
        return new VariableTable(rows(VariableTable.TABLE));
    }

    default KeyValueTable keys() {
        return new KeyValueTable(rows(KeyValueTable.TABLE));
    }

    default CatalogNodeTable catalogNodes() {
        return new CatalogNodeTable(rows(CatalogNodeTable.TABLE), nodes());
    }

    default ServiceCatalogTable catalog() {
        return new ServiceCatalogTable(rows(ServiceCatalogTable.TABLE));
    }

    default VolumeTable volumes() {
        return new VolumeTable(rows(VolumeTable.TABLE), rows(VolumeTable.CLAIMS));
    }

    default AllocationTable allocations() {
        return new AllocationTable(rows(AllocationTable.TABLE));
    }
}
