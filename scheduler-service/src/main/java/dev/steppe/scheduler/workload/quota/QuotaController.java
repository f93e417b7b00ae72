package dev.steppe.scheduler.workload.quota;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes that list, read, apply and delete quotas, and that show their usage. */
@RestController
final class QuotaController {
    /** Which quotas a caller may see depends on their namespaces. */
    private static final BlockingQueryWatchScope NAMESPACES = BlockingQueryWatchScope.of(NamespaceTable.TABLE);

    private static final BlockingQueryWatchScope QUOTAS = BlockingQueryWatchScope.of(QuotaTable.TABLE);

    private final StateCommandSubmitter commands;
    private final StateReplica replica;

    /** @param used what is used in this region, by the hash of the region's limit */
    @JsonTypeName("QuotaUsage")
    record QuotaUsageView(String name, Map<String, QuotaLimit> used, long createIndex, long modifyIndex) {}

    QuotaController(StateCommandSubmitter commands, StateReplica replica) {
        this.commands = commands;
        this.replica = replica;
    }

    @GetMapping("/v1/quotas")
    Stream<Quota> list(ApiRequest query) {
        return query.page(visible(query.await(QUOTAS, NAMESPACES), query), quota -> quota);
    }

    @GetMapping("/v1/quota-usages")
    Stream<QuotaUsageView> listUsages(ApiRequest query) {
        ClusterState state = query.await(QUOTAS, NAMESPACES, BlockingQueryWatchScope.of(QuotaUsage.TABLE));
        return query.page(visible(state, query), quota -> usageOf(state, quota));
    }

    @GetMapping("/v1/quota/{name}")
    Quota read(@PathVariable String name, ApiRequest query) {
        return query.await(BlockingQueryWatchScope.of(QuotaTable.TABLE, name))
                .quotas()
                .require(name);
    }

    @GetMapping("/v1/quota/usage/{name}")
    QuotaUsageView readUsage(@PathVariable String name, ApiRequest query) {
        ClusterState state = query.await(
                BlockingQueryWatchScope.of(QuotaTable.TABLE, name), BlockingQueryWatchScope.of(QuotaUsage.TABLE, name));
        return usageOf(state, state.quotas().require(name));
    }

    @RequestMapping(
            path = {"/v1/quota", "/v1/quota/{name}"},
            method = {POST, PUT})
    void apply(@PathVariable(required = false) @Nullable String name, @RequestBody JsonNode body, ApiRequest query) {
        Quota quota = QuotaSpecReader.read(body, name);
        query.audit("quota", quota.name());
        query.setWriteIndex(commands.run(tx -> tx.put(quota).modifyIndex()));
    }

    @DeleteMapping("/v1/quota/{name}")
    void delete(@PathVariable String name, ApiRequest query) {
        query.setWriteIndex(commands.run(new DeleteQuotaCommand(name)));
    }

    private static ResumableOrderedRows<Quota> visible(ClusterState state, ApiRequest query) {
        return ResumableOrderedRows.sorted(state.quotas().withPrefix(query.prefix()), Quota::name)
                .where(it -> query.rights().mayReadQuota(state.quotas(), it.name()));
    }

    private QuotaUsageView usageOf(ClusterState state, Quota quota) {
        QuotaUsage usage = state.quotas().usageOf(quota.name());
        return new QuotaUsageView(
                quota.name(),
                quota.limitIn(replica.region())
                        .map(limit -> Map.of(limit.hash(), limit.holding(usage.used())))
                        .orElse(Map.of()),
                usage.createIndex(),
                Math.max(usage.modifyIndex(), quota.modifyIndex()));
    }
}
