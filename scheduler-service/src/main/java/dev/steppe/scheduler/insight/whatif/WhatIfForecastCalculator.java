package dev.steppe.scheduler.insight.whatif;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.fleet.volume.claim.ClaimObstacles;
import dev.steppe.scheduler.insight.sandbox.ServiceInterruptionTracker;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.Move;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.Shortage;
import dev.steppe.scheduler.scheduling.reconcile.JobReconciler;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the cluster before a question's changes with the cluster after them. Used once. */
final class WhatIfForecastCalculator {
    private static final int MAX_LISTED = 1_000;

    private final ClusterState before;
    private final ClusterState after;
    private final Predicate<String> readable;
    private final List<Move> moved = new ArrayList<>();
    private final List<Move> placed = new ArrayList<>();
    private final List<Move> stopped = new ArrayList<>();
    private final List<Move> preempted = new ArrayList<>();
    private int hidden;
    private boolean truncated;

    /** A position that one allocation fills at a time. {@code nodeId} is empty unless the job runs on every node. */
    private record ComparedSlot(String group, int index, boolean canary, String nodeId) {
        static final Comparator<ComparedSlot> IN_ORDER = Comparator.comparing(ComparedSlot::group)
                .thenComparingInt(ComparedSlot::index)
                .thenComparing(ComparedSlot::canary)
                .thenComparing(ComparedSlot::nodeId);
    }

    /** @param readable the namespaces whose jobs may be listed */
    WhatIfForecastCalculator(ClusterState before, ClusterState after, Predicate<String> readable) {
        this.before = before;
        this.after = after;
        this.readable = readable;
    }

    WhatIfForecast forecast(
            long index,
            List<WhatIfForecast.ChangedNode> nodes,
            Set<JobKey> changedJobs,
            Collection<ServiceInterruptionTracker.Interruption> interruptions) {
        changedJobs.forEach(this::compare);
        List<Shortage> shortages = after.evaluations().blocked().stream()
                .flatMap(this::shortagesOf)
                .distinct()
                .sorted(Comparator.comparingInt(Shortage::rise)
                        .reversed()
                        .thenComparing(Shortage::namespace)
                        .thenComparing(Shortage::jobId)
                        .thenComparing(Shortage::group))
                .toList();
        WhatIfForecast.Totals totals = new WhatIfForecast.Totals(
                moved.size(),
                placed.size(),
                stopped.size(),
                preempted.size(),
                shortages.stream().mapToInt(Shortage::count).sum(),
                shortages.stream().mapToInt(Shortage::rise).sum());
        return new WhatIfForecast(
                index,
                nodes,
                totals,
                shown(moved, Move::namespace),
                shown(placed, Move::namespace),
                shown(stopped, Move::namespace),
                shown(preempted, Move::namespace),
                shown(shortages, Shortage::namespace),
                shown(interruptions.stream().map(this::warningOf).toList(), WhatIfForecast.Warning::namespace),
                shown(waiting(), WhatIfForecast.WaitingWork::namespace),
                hidden,
                truncated);
    }

    private List<WhatIfForecast.WaitingWork> waiting() {
        List<WhatIfForecast.WaitingWork> all = new ArrayList<>();
        BiConsumer<JobKey, String> add =
                (key, reason) -> all.add(new WhatIfForecast.WaitingWork(key.namespace(), key.id(), reason));
        for (JobKey key : after.jobs().waitingOrWithQueue()) {
            after.jobs()
                    .stored(key)
                    .flatMap(job -> JobWait.of(after, job))
                    .ifPresent(wait -> add.accept(key, wait.reason()));
            after.jobs()
                    .queueOf(key)
                    .findFirst()
                    .flatMap(first -> JobWait.of(after, first))
                    .ifPresent(wait -> add.accept(
                            key,
                            "%d launched jobs are queued, the first %s"
                                    .formatted(after.jobs().queueLength(key), wait.reason())));
        }
        after.jobs().all().stream()
                .filter(job -> job.type() == JobType.BATCH
                        && job.status() != JobStatus.DEAD
                        && JobReconciler.releaseToRun(job) != 0)
                .filter(job -> BatchProgress.isOrdered(after.jobs().specOf(job)))
                .forEach(job -> new BatchProgress(after, job)
                        .describeWaits()
                        .values()
                        .forEach(reason -> add.accept(job.key(), reason)));
        return all;
    }

    private void compare(JobKey job) {
        Map<ComparedSlot, Allocation> holders = holders(after, job);
        holders(before, job).forEach((slot, oldHolder) -> {
            Allocation newHolder = holders.remove(slot);
            Allocation oldAfter = after.allocations().require(oldHolder.id());
            if (oldAfter.desired() == DesiredStatus.EVICT) {
                preempted.add(move(oldHolder, oldHolder, newHolder, preemptedBy(oldAfter)));
            } else if (newHolder == null) {
                stopped.add(move(oldHolder, oldHolder, null, reasonFor(oldAfter)));
            } else if (!newHolder.nodeId().equals(oldHolder.nodeId())) {
                moved.add(move(oldHolder, oldHolder, newHolder, reasonFor(oldAfter)));
            }
        });
        holders.values().forEach(newHolder -> placed.add(move(newHolder, null, newHolder, "")));
    }

    private static Map<ComparedSlot, Allocation> holders(ClusterState state, JobKey job) {
        Map<ComparedSlot, Allocation> holders = new TreeMap<>(ComparedSlot.IN_ORDER);
        for (Allocation allocation : state.allocations().ofJob(job)) {
            if (AllocationStatusPredicates.present(allocation)
                    && !state.allocations().isSurgeReplacement(allocation)) {
                String nodeId = state.releases().specOf(allocation).type().runsOnEveryNode() ? allocation.nodeId() : "";
                holders.put(
                        new ComparedSlot(
                                allocation.group(),
                                allocation.index(),
                                allocation.canary() && nodeId.isEmpty(),
                                nodeId),
                        allocation);
            }
        }
        return holders;
    }

    private WhatIfForecast.Warning warningOf(ServiceInterruptionTracker.Interruption seen) {
        Allocation allocation = seen.allocation();
        String text = switch (seen.kind()) {
            case DOWN -> "would be down until a replacement has started" + adviceFor(allocation);
            case WAITS ->
                "has no room for a replacement beside the original, which would stay until the drain's deadline";
        };
        return new WhatIfForecast.Warning(
                allocation.job().namespace(), allocation.job().id(), allocation.group(), seen.kind(), text);
    }

    /** A surge is no help to what was lost, or has had one. */
    private String adviceFor(Allocation stopped) {
        if (!stopped.transition().migrate() || stopped.transition().surge() != null) {
            return "";
        }
        TaskGroup group = after.releases().groupOf(stopped);
        return SurgeRules.obstacle(group)
                .map(why -> "; it cannot surge, since " + why)
                .orElse(
                        SurgeRules.applies(group, null)
                                ? ""
                                : SurgeRules.hasWritableVolume(group)
                                        ? "; it has a writable volume, so it surges only with migrate { surge = true }"
                                        : "; to start the replacement first, set migrate { surge = true } or drain with -surge and a deadline");
    }

    private static String reasonFor(Allocation gone) {
        return gone.desiredDescription().isEmpty() ? gone.report().description() : gone.desiredDescription();
    }

    private String preemptedBy(Allocation victim) {
        Allocation winner = after.allocations().require(victim.lineage().preemptedBy());
        return "preempted by " + (readable.test(winner.job().namespace()) ? winner.name() : "a job of higher priority");
    }

    private Move move(Allocation subject, @Nullable Allocation from, @Nullable Allocation to, String reason) {
        return new Move(
                subject.job().namespace(),
                subject.job().id(),
                subject.group(),
                subject.name(),
                from == null ? "" : from.id(),
                from == null ? "" : from.nodeId(),
                nodeName(from),
                to == null ? "" : to.nodeId(),
                nodeName(to),
                to != null && ClaimObstacles.needsOperator(after, to.id())
                        ? reason + "; it would not start until `volume detach` frees its volume"
                        : reason);
    }

    private String nodeName(@Nullable Allocation allocation) {
        return allocation == null
                ? ""
                : after.nodes().find(allocation.nodeId()).map(Node::name).orElse("");
    }

    private Stream<Shortage> shortagesOf(Evaluation blocked) {
        JobKey job = blocked.jobKey();
        return after.summaries().find(job).stream()
                .flatMap(summary -> summary.summary().entrySet().stream())
                .filter(group -> group.getValue().queued() > 0)
                .map(group -> new Shortage(
                        job.namespace(),
                        job.id(),
                        group.getKey(),
                        group.getValue().queued(),
                        before.summaries()
                                .find(job)
                                .map(it -> it.of(group.getKey()).queued())
                                .orElse(0),
                        reasons(blocked.failedTgAllocs().get(group.getKey()))));
    }

    private static List<String> reasons(@Nullable PlacementMetrics failure) {
        if (failure == null) {
            return List.of("all_at_once, and another group has no room");
        }
        List<String> reasons = new ArrayList<>();
        failure.quotaExhausted().forEach(limit -> reasons.add("quota: " + limit));
        failure.constraintFiltered().forEach((rule, count) -> reasons.add(rule + " rules out " + nodes(count)));
        failure.dimensionExhausted().forEach((what, count) -> reasons.add(what + " exhausted on " + nodes(count)));
        return reasons.isEmpty() ? List.of("no node is available in its datacenters and pool") : reasons;
    }

    private static String nodes(int count) {
        return count + (count == 1 ? " node" : " nodes");
    }

    private <T> List<T> shown(List<T> all, Function<T, String> namespaceOf) {
        List<T> allowed =
                all.stream().filter(it -> readable.test(namespaceOf.apply(it))).toList();
        hidden += all.size() - allowed.size();
        truncated |= allowed.size() > MAX_LISTED;
        return allowed.subList(0, Math.min(MAX_LISTED, allowed.size()));
    }
}
