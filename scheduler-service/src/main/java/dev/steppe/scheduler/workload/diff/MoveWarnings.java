package dev.steppe.scheduler.workload.diff;

import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.scheduling.UnplaceablePlacementRequests;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** What {@code job plan} says of surges that could not work, and of a rebalance that is moving the job. */
final class MoveWarnings {
    private MoveWarnings() {}

    /** @param state with the job submitted */
    static void add(ClusterState state, Evaluation evaluation, Instant now, long seed, Problems problems) {
        int moves = RebalanceMove.openOf(state, evaluation.jobKey()).size();
        if (moves > 0) {
            problems.warn(
                    "a rebalance has yet to move %d of the job's allocations; a new release drops the moves that have not begun"
                            .formatted(moves));
        }
        Job job = state.jobs().require(evaluation.jobKey());
        List<TaskGroup> surging = job.taskGroups().stream()
                .filter(it -> SurgeRules.applies(it, null))
                .toList();
        if (surging.isEmpty()) {
            return;
        }
        ClusterState placed =
                UnplaceablePlacementRequests.of(state, evaluation, now, seed).state();
        QuotaLedger quota = placed.quotas().ledgerOf(job.namespace(), job.region());
        JobPlacer placer = new JobPlacer(placed, job, quota, new SplittableRandom(seed));
        Map<String, List<Allocation>> live = placed.allocations().ofJob(job.key()).stream()
                .filter(Allocation::live)
                .collect(Collectors.groupingBy(Allocation::group));
        for (TaskGroup group : surging) {
            if (live.getOrDefault(group.name(), List.of()).stream()
                    .anyMatch(it ->
                            placer.best(group, it.index(), Set.of(it.nodeId())).isEmpty())) {
                problems.warn(
                        "group %s surges, but no other node%s has room for a replacement beside the original, so a drain would wait until its deadline"
                                .formatted(
                                        Problems.quote(group.name()),
                                        quota == null ? "" : ", within the namespace's quota,"));
            }
        }
    }
}
