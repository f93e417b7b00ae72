package dev.steppe.scheduler.fleet.drain;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Works out, from one state, which allocations may leave draining nodes now and which drains are complete. */
final class DrainStepPlanner {
    /** How long past the deadline CSI plug-ins stay, to unmount the volumes of what was stopped then. */
    private static final Duration PLUGIN_GRACE = Duration.ofMinutes(2);

    private final StateTableReadAccess state;
    private final Instant now;
    private final SurgeTracker surges;
    private final List<Allocation> changed = new ArrayList<>();
    private final List<Node> drained = new ArrayList<>();
    private final Map<Map.Entry<JobKey, String>, DrainMigrationBudget> budgets = new HashMap<>();
    private Instant nextCheck = LeaderWatcher.NEVER;

    DrainStepPlanner(StateTableReadAccess state, Instant now) {
        this.state = state;
        this.now = now;
        this.surges = new SurgeTracker(state);
        state.nodes().draining().forEach(node -> drain(node, Objects.requireNonNull(node.drainStrategy())));
        budgets.values().forEach(budget -> checkAgainBy(budget.nextChange()));
        // A node that is purged and registers again has lost its drain.
        state.allocations().surging().stream()
                .filter(it ->
                        state.nodes().find(it.nodeId()).map(Node::drainStrategy).isEmpty()
                                && RebalanceMove.destinationOf(state, it).isEmpty())
                .forEach(it -> changed.add(it.withSurge(null)));
    }

    /** The allocations that are to move now or whose surge has moved on, as they are to be stored. */
    List<Allocation> changed() {
        return changed;
    }

    /** The nodes whose drain is over. */
    List<Node> drained() {
        return drained;
    }

    /** The jobs whose replacements must become healthy before more allocations can migrate. */
    Set<JobKey> migratingJobs() {
        return budgets.keySet().stream().map(Map.Entry::getKey).collect(Collectors.toSet());
    }

    Instant nextCheck() {
        return nextCheck;
    }

    static boolean overdue(Node node, Instant now) {
        DrainStrategy drain = node.drainStrategy();
        return drain != null && drain.forceDeadline() != null && !now.isBefore(drain.forceDeadline());
    }

    private void drain(Node node, DrainStrategy drain) {
        List<Allocation> remaining = state.allocations().onNode(node.id()).stream()
                .filter(allocation -> allocation.live()
                        || (allocation.status() == ClientStatus.RUNNING && node.status() == NodeStatus.READY))
                .filter(allocation ->
                        !(drain.ignoreSystemJobs() && typeOf(allocation).runsOnEveryNode()))
                .sorted(Comparator.comparingInt(Allocation::index))
                .toList();
        boolean overdue = overdue(node, now);
        // System jobs go last, since other tasks often depend on them until they stop.
        List<Allocation> others =
                remaining.stream().filter(it -> !runsPlugin(it)).toList();
        boolean onlySystemLeft = others.stream().allMatch(allocation -> typeOf(allocation) == JobType.SYSTEM);
        Instant graceEnds = overdue ? requireNonNull(drain.forceDeadline()).plus(PLUGIN_GRACE) : LeaderWatcher.NEVER;
        boolean pluginsStay = others.size() < remaining.size()
                && now.isBefore(graceEnds)
                && ((!overdue && !others.isEmpty()) || needsPlugins(node, others));
        for (Allocation allocation : remaining) {
            if (allocation.live() && !allocation.transition().migrate() && !(pluginsStay && runsPlugin(allocation))) {
                (overdue ? Optional.of(migrating(allocation)) : nextStep(allocation, onlySystemLeft))
                        .ifPresent(changed::add);
            }
        }
        if (overdue && pluginsStay) {
            checkAgainBy(graceEnds);
        } else if (overdue || remaining.isEmpty()) {
            drained.add(node);
        } else if (drain.forceDeadline() != null) {
            checkAgainBy(drain.forceDeadline());
        }
    }

    /**
     * What becomes of the allocation before the deadline, if anything. Batch work stays, and so does an allocation whose
     * job is gone.
     */
    private Optional<Allocation> nextStep(Allocation allocation, boolean onlySystemLeft) {
        if (state.jobs().stored(allocation.job()).isEmpty()) {
            return Optional.empty();
        }
        return switch (typeOf(allocation)) {
            case BATCH, SYSBATCH -> Optional.empty();
            case SYSTEM -> Optional.of(migrating(allocation)).filter(_ -> onlySystemLeft);
            case SERVICE ->
                budgetOf(allocation)
                        .flatMap(budget -> allocation.surging()
                                ? Optional.of(surges.advanced(allocation)).filter(it -> !it.equals(allocation))
                                : budget.tryMove(allocation));
        };
    }

    private static Allocation migrating(Allocation allocation) {
        return allocation.withTransition(allocation.transition().withMigrate(true));
    }

    /** Empty if the allocation's job no longer wants it, so that an evaluation is about to stop it. */
    private Optional<DrainMigrationBudget> budgetOf(Allocation allocation) {
        return state.jobs()
                .stored(allocation.job())
                .filter(job -> job.owns(allocation) && !job.current().stop())
                .flatMap(job -> state.jobs()
                        .current(job)
                        .group(allocation.group())
                        .or(() -> Optional.of(state.releases().groupOf(allocation))
                                .filter(_ -> DeploymentRules.countAwaitsTurn(state, job, allocation.group())))
                        .map(group -> budgets.computeIfAbsent(
                                Map.entry(job.key(), group.name()),
                                _ -> new DrainMigrationBudget(state, job, group, now))));
    }

    private boolean runsPlugin(Allocation allocation) {
        return CsiPlugin.isRunBy(state.releases().groupOf(allocation));
    }

    /** Whether a volume of an allocation that leaves, or has left, is still to be unmounted or detached. */
    private boolean needsPlugins(Node node, List<Allocation> leaving) {
        Set<String> ids = leaving.stream().map(Allocation::id).collect(Collectors.toSet());
        return node.status() == NodeStatus.READY
                && state.volumes().claimsOnNode(node.id()).stream()
                        .anyMatch(claim -> ids.contains(claim.allocationId())
                                || state.allocations()
                                        .find(claim.allocationId())
                                        .filter(Allocation::live)
                                        .isEmpty());
    }

    private JobType typeOf(Allocation allocation) {
        return state.releases().specOf(allocation).type();
    }

    private void checkAgainBy(Instant time) {
        nextCheck = Collections.min(List.of(nextCheck, time));
    }
}
