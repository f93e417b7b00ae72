package dev.steppe.scheduler.store.state;

import dev.steppe.scheduler.store.schema.acl.AclBootstrapRecord;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclTokenTable;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.schema.acl.OneTimeToken;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.config.NodePoolTable;
import dev.steppe.scheduler.store.schema.config.SchedulerConfigTable;
import dev.steppe.scheduler.store.schema.config.SubmitPolicy;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.job.JobSummaryTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.schema.job.PeriodicLaunchTable;
import dev.steppe.scheduler.store.schema.job.ReleaseSubmitter;
import dev.steppe.scheduler.store.schema.job.ScalingEventTable;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.kv.LockDelay;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.table.Table;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/** Every table. A new one is declared in its own class, listed here, and given an accessor in {@link StateTableReadAccess}. */
public final class TableRegistry {
    public static final List<Table<?, ?>> TABLES = List.of(
            FeatureVersionRow.TABLE,
            SchedulerConfigTable.TABLE,
            AclBootstrapRecord.TABLE,
            AclPolicyTable.TABLE,
            AclRoleTable.TABLE,
            AclTokenTable.TABLE,
            OneTimeToken.TABLE,
            SigningKey.TABLE,
            MeshTables.INTENTIONS,
            MeshTables.SERVICES,
            AuthMethod.TABLE,
            BindingRule.TABLE,
            SubmitPolicy.TABLE,
            QuotaTable.TABLE,
            QuotaUsage.TABLE,
            ImportReceipt.TABLE,
            NamespaceTable.TABLE,
            NodePoolTable.TABLE,
            JobSpecReleaseTable.TABLE,
            JobTable.TABLE,
            JobSummaryTable.TABLE,
            JobSubmissionTable.TABLE,
            ReleaseSubmitter.TABLE,
            PeriodicLaunchTable.TABLE,
            OpenCutOver.TABLE,
            ScalingPolicyTable.TABLE,
            ScalingEventTable.TABLE,
            StoredUsageHistory.TABLE,
            Recommendation.TABLE,
            NodeTable.TABLE,
            NodeCredentialTable.TABLE,
            EvaluationTable.TABLE,
            DeploymentTable.TABLE,
            AcceptedRegionRollout.TABLE,
            RegionJobChange.TABLE,
            AllocationTable.TABLE,
            RestartTurn.TABLE,
            Rebalance.TABLE,
            RebalanceMove.TABLE,
            VolumeTable.TABLE,
            VolumeTable.CLAIMS,
            VariableTable.TABLE,
            KeyValueTable.TABLE,
            LockSession.TABLE,
            LockDelay.TABLE,
            CatalogNodeTable.TABLE,
            ServiceCatalogTable.TABLE);

    /** Every read of a table looks here, and by identity that is quickest. */
    private static final IdentityHashMap<Class<?>, Integer> POSITIONS = new IdentityHashMap<>();

    static {
        for (Table<?, ?> table : TABLES) {
            if (POSITIONS.put(table.rowType(), POSITIONS.size()) != null) {
                throw new IllegalStateException("two tables hold " + table.rowType());
            }
        }
    }

    private TableRegistry() {}

    public static Optional<Table<?, ?>> named(String name) {
        return TABLES.stream().filter(table -> table.name().equals(name)).findFirst();
    }

    static int positionOf(Table<?, ?> table) {
        return positionOf(table.rowType());
    }

    /** No two tables share a row type, so a row knows its table. */
    static Table<?, ?> tableOf(Object row) {
        return TABLES.get(positionOf(row.getClass()));
    }

    private static int positionOf(Class<?> rowType) {
        Integer position = POSITIONS.get(rowType);
        if (position == null) {
            throw new IllegalArgumentException("no table holds " + rowType);
        }
        return position;
    }
}
