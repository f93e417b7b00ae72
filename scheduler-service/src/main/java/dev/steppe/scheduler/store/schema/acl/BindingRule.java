package dev.steppe.scheduler.store.schema.acl;

import dev.steppe.model.Refusal;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.Collection;
import java.util.List;

/** Gives a role, a policy or management to whoever signs in by {@code authMethod} and matches {@code selector}. */
@SinceFeatureVersion(2)
@Withers
public record BindingRule(
        String id,
        String description,
        String authMethod,
        String selector,
        String bindType,
        String bindName,
        Instant createTime,
        Instant modifyTime,
        long createIndex,
        long modifyIndex)
        implements BindingRuleBuilder.With {
    public static final String ROLE = "role";
    public static final String POLICY = "policy";
    public static final String MANAGEMENT = "management";

    private static final SecondaryIndex<String, BindingRule, Integer> BY_METHOD =
            SecondaryIndex.on(BindingRule::authMethod);

    public static final Table<String, BindingRule> TABLE = new Table<>(
            "acl-binding-rule",
            String.class,
            BindingRule.class,
            BindingRule::id,
            BindingRule::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_METHOD));

    public static BindingRule require(TableReader state, String id) {
        return state.rows(TABLE).find(id).orElseThrow(() -> Refusal.notFound("ACL binding rule", id));
    }

    public static Collection<BindingRule> ofMethod(TableReader state, String method) {
        return state.rows(TABLE).in(BY_METHOD, method);
    }
}
