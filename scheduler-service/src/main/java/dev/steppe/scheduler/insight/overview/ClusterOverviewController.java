package dev.steppe.scheduler.insight.overview;

import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Serves the overview, which saves a dashboard from listing every job, evaluation and allocation. */
@RestController
final class ClusterOverviewController {
    private final JobHealthCensus census;

    ClusterOverviewController(JobHealthCensus census) {
        this.census = census;
    }

    @GetMapping("/v1/steppe/overview")
    ClusterOverview overview(ApiRequest query) {
        ClusterState state = query.await(
                BlockingQueryWatchScope.of(NodeTable.TABLE),
                BlockingQueryWatchScope.of(AllocationTable.TABLE),
                BlockingQueryWatchScope.of(JobTable.TABLE),
                BlockingQueryWatchScope.of(EvaluationTable.TABLE),
                BlockingQueryWatchScope.of(DeploymentTable.TABLE));
        return ClusterOverview.of(state, census.all(), query.throttled(query::maySee));
    }

    /** A node's true totals, for a caller who may not read all that runs on it. */
    @GetMapping("/v1/steppe/node/{id}/allocated")
    NodeUtilization allocated(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.state();
        return NodeUtilization.of(state, state.nodes().require(id), null);
    }
}
