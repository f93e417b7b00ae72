package dev.steppe.scheduler.fleet.pool;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.fleet.node.NodeViews;
import dev.steppe.scheduler.store.schema.config.NodePool;
import dev.steppe.scheduler.store.schema.config.NodePoolTable;
import dev.steppe.scheduler.store.schema.job.JobSummaryTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.job.JobViews;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that manage node pools and list their nodes and jobs. */
@RestController
final class NodePoolController {
    private final StateCommandSubmitter commands;

    NodePoolController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/node/pools")
    Stream<NodePool> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(NodePoolTable.TABLE));
        return query.page(
                ResumableOrderedRows.sorted(state.nodePools().withPrefix(query.prefix()), NodePool::name)
                        .where(it -> query.rights().has(AclCapability.READ_POOL, it.name())),
                pool -> pool);
    }

    @GetMapping("/v1/node/pool/{name}")
    NodePool read(@PathVariable String name, ApiRequest query) {
        return query.await(BlockingQueryWatchScope.of(NodePoolTable.TABLE, name))
                .nodePools()
                .require(name);
    }

    @GetMapping("/v1/node/pool/{name}/nodes")
    Stream<NodeViews.NodeListStub> nodes(@PathVariable String name, ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(NodeTable.TABLE));
        NodePool pool = state.nodePools().require(name);
        return NodeViews.page(
                ResumableOrderedRows.byKey(state.nodes().rows(), "").where(node -> NodePool.holds(pool.name(), node)),
                query);
    }

    @GetMapping("/v1/node/pool/{name}/jobs")
    Stream<JobViews.JobListStub> jobs(@PathVariable String name, ApiRequest query) {
        ClusterState state = query.await(
                BlockingQueryWatchScope.of(JobTable.TABLE), BlockingQueryWatchScope.of(JobSummaryTable.TABLE));
        NodePool pool = state.nodePools().require(name);
        boolean withMeta = query.flag("meta");
        return query.page(
                ResumableOrderedRows.ofJobs(state.jobs().rows(), query.namespace(), "")
                        .where(job -> query.maySee(job.key().namespace())
                                && state.jobs().specOf(job).nodePool().equals(pool.name())),
                job -> JobViews.stub(state, job, withMeta),
                job -> state.jobs().current(job));
    }

    @RequestMapping(
            path = {"/v1/node/pools", "/v1/node/pool/{name}"},
            method = {POST, PUT})
    void apply(@PathVariable(required = false) @Nullable String name, @RequestBody NodePool body, ApiRequest query) {
        NodePool pool = body.withName(NameAndMetadataValidator.resolveName(name, body.name()));
        query.rights().require(AclCapability.WRITE_POOL, pool.name());
        check(pool);
        query.setWriteIndex(commands.run(tx -> tx.put(pool)).modifyIndex());
    }

    static void check(NodePool pool) {
        NodePoolTable.checkName(pool.name());
        refuseBuiltIn("modifying", pool.name());
        Problems problems = new Problems();
        NameAndMetadataValidator.check(pool.description(), pool.meta(), problems);
        problems.refuseIfAny("invalid node pool");
    }

    @DeleteMapping("/v1/node/pool/{name}")
    void delete(@PathVariable String name, ApiRequest query) {
        refuseBuiltIn("deleting", name);
        query.setWriteIndex(commands.run(new DeleteNodePoolCommand(name)));
    }

    private static void refuseBuiltIn(String action, String name) {
        if (NodePoolTable.isBuiltIn(name)) {
            throw Refusal.invalid(action + " node pool " + Problems.quote(name) + " is not allowed: it is built in");
        }
    }
}
