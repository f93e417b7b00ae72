package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Operator;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** Asks whether allocations that exist still suit their nodes. It places nothing. */
final class ExistingAllocationFeasibility {
    private final StateTableReadAccess state;
    private final JobKey job;
    private final RandomGenerator random;
    private final ReconcileResult result;
    private final Map<Long, NodeCheck> checksByRelease = new HashMap<>();
    private final Map<Long, NodeCheck> distinctChecksByRelease = new HashMap<>();

    /**
     * Allocations that break a rule of their own release, or that this plan marks as unknown. They count as gone, so
     * that one of several that may not share a host can stay.
     */
    private final List<Allocation> moving = new ArrayList<>();

    ExistingAllocationFeasibility(
            StateTableReadAccess state, JobKey job, RandomGenerator random, ReconcileResult result) {
        this.state = state;
        this.job = job;
        this.random = random;
        this.result = result;
        result.amendments().stream()
                .filter(change -> change.kind() == AllocationChange.ChangeKind.DISCONNECT)
                .forEach(change -> moving.add(state.allocations().require(change.allocationId())));
    }

    /** The rule of {@code release} that the allocation breaks on its node. */
    Optional<String> violatedRule(Allocation allocation, long release) {
        if (allocation.release() == release) {
            // The node is unchanged since the allocation was placed on it. That proves nothing if no evaluation
            // placed the allocation: it was found after a restore, and its row dates from then.
            if (!allocation.evalId().isEmpty()
                    && state.nodes().require(allocation.nodeId()).modifyIndex() <= allocation.createIndex()) {
                return Optional.empty();
            }
            return violatedRuleOfOwnRelease(allocation, _ -> true);
        }
        NodeCheck check = checkFor(release);
        Optional<NodeRejectionReason> veto = check.vetoOfExisting(allocation);
        veto.ifPresent(_ -> check.placer.release(allocation));
        return veto.map(NodeRejectionReason::reason);
    }

    /**
     * The rule of its own release that an allocation breaks while it may not be updated. A distinct constraint counts
     * only if the current release is violated too, since a newer sibling may rightly have joined it.
     */
    Optional<String> violatedRuleWhileHeldBack(Allocation allocation) {
        return violatedRuleOfOwnRelease(
                allocation,
                veto -> !(veto instanceof NodeRejectionReason.NotDistinct)
                        || distinctCheckFor(allocation.release())
                                .vetoOfExisting(allocation)
                                .isPresent());
    }

    /** The nodes of the release's datacenters and pool. */
    List<Node> nodesOf(long release) {
        return placerOf(release).nodes();
    }

    /** Only for questions, since what it placed would not be part of the plan. */
    JobPlacer placerOf(long release) {
        return checkFor(release).placer;
    }

    private Optional<String> violatedRuleOfOwnRelease(
            Allocation allocation, Predicate<NodeRejectionReason> isRelevant) {
        Optional<NodeRejectionReason> veto =
                checkFor(allocation.release()).vetoOfExisting(allocation).filter(isRelevant);
        veto.ifPresent(_ -> moving.add(allocation));
        return veto.map(NodeRejectionReason::reason);
    }

    /**
     * Checks a release's allocations against the current release's distinct constraints, in place of their own job and
     * group constraints.
     */
    private NodeCheck distinctCheckFor(long release) {
        return distinctChecksByRelease.computeIfAbsent(release, _ -> {
            Job current = state.jobs().require(job);
            return new NodeCheck(state.releases()
                    .spec(job, release)
                    .withConstraints(distinctConstraints(current.constraints()))
                    .mapGroups(group -> group.withConstraints(distinctConstraints(
                            current.group(group.name()).orElse(group).constraints()))));
        });
    }

    private static List<Constraint> distinctConstraints(List<Constraint> rules) {
        return rules.stream()
                .filter(rule -> Operator.spelt(rule.operand()).orElseThrow().distinguishes())
                .toList();
    }

    private NodeCheck checkFor(long release) {
        return checksByRelease.computeIfAbsent(
                release, _ -> new NodeCheck(state.releases().spec(job, release)));
    }

    private final class NodeCheck {
        private final Job spec;
        private final JobPlacer placer;
        private int stoppingSeen;
        private int movingSeen;

        NodeCheck(Job spec) {
            this.spec = spec;
            this.placer = new JobPlacer(state, spec, random);
        }

        Optional<NodeRejectionReason> vetoOfExisting(Allocation allocation) {
            while (stoppingSeen < result.stopping().size()) {
                placer.release(result.stopping().get(stoppingSeen++));
            }
            while (movingSeen < moving.size()) {
                placer.release(moving.get(movingSeen++));
            }
            return placer.vetoOfExisting(spec.group(allocation.group()).orElseThrow(), allocation);
        }
    }
}
