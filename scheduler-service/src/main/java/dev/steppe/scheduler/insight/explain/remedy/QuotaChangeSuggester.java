package dev.steppe.scheduler.insight.explain.remedy;

import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestedSize;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestionKind;
import dev.steppe.scheduler.insight.sandbox.InMemoryClusterSimulation;
import dev.steppe.scheduler.scheduling.UnplaceablePlacementRequests;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Looks for limits of the namespace's quota that would place the waiting allocations. */
public record QuotaChangeSuggester(PlacementSuggestionSimulator tester) {

    /** First tries what the job's next plan needs, and then what its whole rollout and all other waiting work need. */
    public Optional<PlacementSuggestion> raiseLimits() {
        Job job = tester.job();
        QuotaTable quotas = tester.state().quotas();
        Quota quota = quotas.rows().get(quotas.nameFor(job.namespace()));
        QuotaLimit limit = quota == null ? null : quota.limitIn(job.region()).orElse(null);
        if (quota == null || limit == null) {
            return Optional.empty();
        }
        Transaction tx = new Transaction(tester.state(), tester.now(), tester.random());
        Quota unlimited = tx.put(quota.withLimits(List.of()));
        Evaluation evaluation = Evaluation.of(tx.newId(), job, Trigger.JOB_REGISTER);
        ClusterState planned = UnplaceablePlacementRequests.of(tx.preview(), evaluation, tester.now(), 0)
                .state();
        return raisedTo(quota, limit, planned).or(() -> {
            InMemoryClusterSimulation sandbox =
                    new InMemoryClusterSimulation(tester.state(), tester.now(), tester.random(), tester.budget());
            sandbox.run(it -> it.put(unlimited));
            sandbox.settle();
            return raisedTo(quota, limit, sandbox.state());
        });
    }

    private Optional<PlacementSuggestion> raisedTo(Quota quota, QuotaLimit limit, ClusterState after) {
        QuotaCharge now = tester.state().quotas().usageOf(quota.name()).used();
        QuotaCharge needed = after.quotas().usageOf(quota.name()).used();
        Map<String, Long> raised = limit.ceilings();
        List<SuggestedSize> sizes = new ArrayList<>();
        limit.ceilings().forEach((resource, most) -> {
            if (needed.of(resource) > Math.max(most, now.of(resource))) {
                raised.put(resource, needed.of(resource));
                sizes.add(new SuggestedSize("", resource, asInt(most), asInt(needed.of(resource))));
            }
        });
        Quota changed = quota.withLimits(List.of(limit.holding(new QuotaCharge(raised))));
        if (sizes.isEmpty() || !tester.isPlacedAfter(sandbox -> sandbox.run(tx -> tx.put(changed)))) {
            return Optional.empty();
        }
        String text = sizes.stream()
                .map(it -> "%s from %d to %d".formatted(it.resource(), it.from(), it.to()))
                .collect(Collectors.joining(", and ", "In quota " + Problems.quote(quota.name()) + ", raise ", ""));
        return Optional.of(
                PlacementSuggestion.of(SuggestionKind.RAISE_QUOTA, text).withSizes(sizes));
    }

    private static int asInt(long amount) {
        return Math.clamp(amount, 0, Integer.MAX_VALUE);
    }
}
