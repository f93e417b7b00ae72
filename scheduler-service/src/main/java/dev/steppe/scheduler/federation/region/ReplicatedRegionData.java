package dev.steppe.scheduler.federation.region;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import dev.steppe.model.job.JobStatus;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.acl.AclTokenTable;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.config.SubmitPolicy;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The rows that every region copies from the authoritative one. Run as a command, it makes the local tables match. */
@JsonTypeName("SharedRows")
@Withers
record ReplicatedRegionData(
        List<AclPolicy> policies,
        List<AclRole> roles,
        List<AclToken> globalTokens,
        List<Namespace> namespaces,
        List<SubmitPolicy> submitPolicies,
        List<AuthMethod> authMethods,
        List<BindingRule> bindingRules,
        List<Quota> quotas)
        implements Command<Boolean>, ReplicatedRegionDataBuilder.With {

    private static final List<Table<?, ?>> TABLES = List.of(
            AuthMethod.TABLE,
            BindingRule.TABLE,
            AclPolicyTable.TABLE,
            AclRoleTable.TABLE,
            AclTokenTable.TABLE,
            NamespaceTable.TABLE,
            QuotaTable.TABLE,
            SubmitPolicy.TABLE);

    /** {@code rows} is null if the caller has this revision already. */
    @JsonTypeName("SharedRowsReply")
    record ReplicationResponse(String revision, @Nullable ReplicatedRegionData rows) {}

    static ReplicationResponse since(
            String known, StateTableReadAccess state, String incarnation, AuthMethodReplication methods) {
        String revision = incarnation + "/"
                + TABLES.stream()
                        .mapToLong(table -> state.rows(table).index())
                        .max()
                        .orElse(0);
        return new ReplicationResponse(
                revision,
                revision.equals(known)
                        ? null
                        : new ReplicatedRegionData(
                                List.copyOf(state.rows(AclPolicyTable.TABLE).all()),
                                List.copyOf(state.rows(AclRoleTable.TABLE).all()),
                                state.rows(AclTokenTable.TABLE).all().stream()
                                        .filter(AclToken::global)
                                        .toList(),
                                List.copyOf(state.rows(NamespaceTable.TABLE).all()),
                                List.copyOf(state.rows(SubmitPolicy.TABLE).all()),
                                methods.outgoing(state),
                                List.copyOf(state.rows(BindingRule.TABLE).all()),
                                List.copyOf(state.rows(QuotaTable.TABLE).all())));
    }

    @Override
    public Boolean decide(Transaction tx) {
        copy(tx, AclPolicyTable.TABLE, policies, it -> it.withCreateIndex(0).withModifyIndex(0), _ -> true);
        copy(tx, AclRoleTable.TABLE, roles, it -> it.withCreateIndex(0).withModifyIndex(0), _ -> true);
        copy(tx, AclTokenTable.TABLE, globalTokens, it -> it.withCreateIndex(0).withModifyIndex(0), AclToken::global);
        copy(tx, SubmitPolicy.TABLE, submitPolicies, it -> it.withCreateIndex(0).withModifyIndex(0), _ -> true);
        if (tx.featureVersion() >= 2) {
            copy(tx, AuthMethod.TABLE, authMethods, it -> it.withCreateIndex(0).withModifyIndex(0), _ -> true);
            copy(
                    tx,
                    BindingRule.TABLE,
                    bindingRules,
                    it -> it.withCreateIndex(0).withModifyIndex(0),
                    _ -> true);
        }
        // A namespace that the authoritative region deleted is kept while it still has jobs here.
        copy(
                tx,
                NamespaceTable.TABLE,
                namespaces,
                it -> it.withCreateIndex(0).withModifyIndex(0),
                it -> tx.jobs().withPrefix(it.name(), "").allMatch(job -> job.status() == JobStatus.DEAD));
        if (tx.featureVersion() >= 2) {
            copy(
                    tx,
                    QuotaTable.TABLE,
                    quotas,
                    it -> it.withCreateIndex(0).withModifyIndex(0),
                    it -> tx.quotas().namespacesOf(it.name()).isEmpty());
        }
        return true;
    }

    /** Each region has indexes of its own, so rows are compared by {@code content}, which leaves them out. */
    private static <V extends Record> void copy(
            Transaction tx, Table<String, V> table, List<V> wanted, UnaryOperator<V> content, Predicate<V> mayDelete) {
        Map<String, V> leftOver = new TreeMap<>();
        tx.rows(table).all().forEach(row -> leftOver.put(table.keyOf(row), row));
        for (V row : wanted) {
            V own = leftOver.remove(table.keyOf(row));
            if (own == null || !content.apply(own).equals(content.apply(row))) {
                tx.put(row);
            }
        }
        leftOver.values().stream().filter(mayDelete).forEach(tx::delete);
    }
}
