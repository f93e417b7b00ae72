package dev.steppe.scheduler.fleet.drain;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition.SurgeStage;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads from one state how far each surge has come. */
public final class SurgeTracker {
    private final StateTableReadAccess state;

    /** For each job, by the ID of their original. */
    private final Map<JobKey, Map<String, Allocation>> replacements = new HashMap<>();

    public SurgeTracker(StateTableReadAccess state) {
        this.state = state;
    }

    /** Whether the allocation's own release, or the drain of its node, asks for a surge. */
    public static boolean applies(StateTableReadAccess state, Allocation allocation) {
        return state.featureVersion() >= 2
                && state.releases().specOf(allocation).type() == JobType.SERVICE
                && SurgeRules.applies(
                        state.releases().groupOf(allocation),
                        state.nodes()
                                .find(allocation.nodeId())
                                .map(Node::drainStrategy)
                                .orElse(null));
    }

    /** A surging allocation as it should now be: stopped, at another stage, no longer surging, or as it is. */
    public Allocation advanced(Allocation original) {
        return healthyReplacementOf(original)
                .map(replacement -> handedOver(original, replacement))
                .orElseGet(() -> original.withSurge(applies(state, original) ? stageOf(original) : null));
    }

    /** Stores changed allocations, and evaluates each job for which the change is more than a new stage. */
    public static void store(Transaction tx, List<Allocation> changed, Trigger trigger) {
        Map<JobKey, Allocation> oneOfEachJob = new TreeMap<>();
        for (Allocation allocation : changed) {
            if (!allocation.surging()
                    || !tx.allocations().require(allocation.id()).surging()) {
                oneOfEachJob.put(allocation.job(), allocation);
            }
            tx.put(allocation);
        }
        oneOfEachJob.forEach((key, allocation) -> JobEvaluationRequester.request(
                tx, tx.jobs().find(key).orElseGet(() -> tx.jobs().of(allocation)), trigger, Duration.ZERO));
    }

    private static Allocation handedOver(Allocation original, Allocation replacement) {
        return original.stopped(AllocationStopReasons.MIGRATING)
                .withTransition(original.transition().withMigrate(true))
                .withLineage(original.lineage().withNextId(replacement.id()));
    }

    /** An agent gives no verdict on a group that has no {@code migrate} block. */
    public boolean isHealthy(Allocation replacement) {
        return replacement.status() == ClientStatus.RUNNING
                && replacement
                        .health()
                        .map(Health::healthy)
                        .orElse(state.releases().groupOf(replacement).migrate() == null);
    }

    /** The replacement, if it can take over now. What a backup says of it counts only once its node has reported. */
    private Optional<Allocation> healthyReplacementOf(Allocation original) {
        return replacementOf(original)
                .filter(it -> isHealthy(it) && !it.transition().migrate())
                .filter(it -> state.nodes()
                        .find(it.nodeId())
                        .filter(node -> node.status() == NodeStatus.READY && node.drainStrategy() == null)
                        .isPresent())
                .filter(_ -> !state.nodeCredentials().recovering());
    }

    private SurgeStage stageOf(Allocation original) {
        Allocation replacement = replacementOf(original).orElse(null);
        if (replacement != null) {
            return replacement.live() && !AllocationStatusPredicates.foundUnhealthy(replacement)
                    ? SurgeStage.STARTING
                    : SurgeStage.FAILING;
        }
        Collection<Evaluation> open = state.evaluations().openOf(original.job());
        if (open.stream().anyMatch(it -> it.status() == Evaluation.Status.PENDING && it.waitUntil() == null)) {
            return requireNonNull(original.transition().surge());
        }
        return open.stream().anyMatch(it -> it.status() == Evaluation.Status.BLOCKED)
                ? SurgeStage.NO_ROOM
                : SurgeStage.STARTING;
    }

    private Optional<Allocation> replacementOf(Allocation original) {
        return Optional.ofNullable(replacements
                .computeIfAbsent(
                        original.job(),
                        job -> state.allocations().ofJob(job).stream()
                                .filter(it -> it.desired() == DesiredStatus.RUN
                                        && state.allocations().isSurgeReplacement(it))
                                .collect(Collectors.toMap(
                                        it -> it.lineage().previousId(), it -> it, (first, _) -> first)))
                .get(original.id()));
    }
}
