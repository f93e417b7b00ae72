package dev.steppe.scheduler.workload.deployment;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** An operator's action on an active deployment. */
public sealed interface DeploymentCommand extends Command<DeploymentWriteResponse> {

    /** Fails the deployment, and reverts the job if any group has {@code auto_revert}. */
    record FailCommand(String id) implements DeploymentCommand {
        @Override
        public DeploymentWriteResponse decide(Transaction tx) {
            DeploymentUpdater updater = DeploymentUpdater.forOperatorAction(tx, id, "fail");
            boolean revert = updater.deployment().taskGroups().values().stream().anyMatch(GroupRollout::autoRevert);
            return updater.fail("Deployment marked as failed", revert);
        }
    }

    record PauseCommand(String id, boolean pause) implements DeploymentCommand {
        @Override
        public DeploymentWriteResponse decide(Transaction tx) {
            String action = pause ? "pause" : "resume";
            DeploymentUpdater updater =
                    DeploymentUpdater.forOperatorAction(tx, id, action).requireNotWaitingForRegions(action);
            return pause ? updater.pause() : updater.resume();
        }
    }

    /** Marks a blocked deployment as successful without waiting for the other regions. */
    record UnblockCommand(String id) implements DeploymentCommand {
        @Override
        public DeploymentWriteResponse decide(Transaction tx) {
            DeploymentUpdater updater = DeploymentUpdater.forOperatorAction(tx, id, "unblock");
            Deployment.Status status = tx.deployments().require(id).status();
            if (status != Deployment.Status.BLOCKED) {
                throw Refusal.invalid(
                        "cannot unblock a deployment that is %s: only a multi-region deployment that is complete here is blocked"
                                .formatted(Json.name(status)));
            }
            return updater.succeed();
        }
    }

    record PromoteCommand(String id, boolean all, List<String> groups) implements DeploymentCommand {
        @Override
        public DeploymentWriteResponse decide(Transaction tx) {
            DeploymentUpdater updater =
                    DeploymentUpdater.forOperatorAction(tx, id, "promote").requireNotWaitingForRegions("promote");
            if (!all && groups.isEmpty()) {
                throw Refusal.invalid("name the groups to promote in Groups, or set All");
            }
            for (String group : groups) {
                if (!updater.deployment().taskGroups().containsKey(group)) {
                    throw Refusal.invalid("the deployment has no group " + Problems.quote(group));
                }
            }
            return updater.promote(group -> all || groups.contains(group));
        }
    }

    /** Sets the health of allocations by hand. Any unhealthy allocation fails the deployment. */
    record SetHealthCommand(String id, List<String> healthy, List<String> unhealthy) implements DeploymentCommand {
        @Override
        public DeploymentWriteResponse decide(Transaction tx) {
            DeploymentUpdater.forOperatorAction(tx, id, "set health of allocations for a");
            if (healthy.isEmpty() && unhealthy.isEmpty()) {
                throw Refusal.invalid("must specify at least one healthy/unhealthy allocation ID");
            }
            if (!Collections.disjoint(new HashSet<>(healthy), unhealthy)) {
                throw Refusal.invalid("an allocation cannot be both healthy and unhealthy");
            }
            healthy.forEach(allocationId -> setHealth(tx, allocationId, true));
            Set<String> failing = unhealthy.stream()
                    .map(allocationId -> setHealth(tx, allocationId, false).group())
                    .collect(Collectors.toSet());
            DeploymentUpdater updater = new DeploymentUpdater(
                    tx,
                    DeploymentNextStep.of(tx, tx.deployments().require(id), tx.now())
                            .deployment());
            boolean revert = updater.deployment().taskGroups().entrySet().stream()
                    .anyMatch(group ->
                            failing.contains(group.getKey()) && group.getValue().autoRevert());
            return failing.isEmpty() ? updater.advance() : updater.fail(DeploymentUpdater.UNHEALTHY, revert);
        }

        private Allocation setHealth(Transaction tx, String allocationId, boolean isHealthy) {
            Allocation allocation = tx.allocations().require(allocationId);
            // An allocation that was healthy before a scale counts towards this deployment, but keeps the health result
            // of its own.
            boolean carriedOver = isHealthy
                    && AllocationStatusPredicates.healthy(allocation)
                    && allocation.job().equals(tx.deployments().require(id).jobKey());
            if (allocation.deploymentId().equals(id)) {
                return tx.put(
                        allocation.withReport(allocation.report().withHealth(new Health(isHealthy, id, tx.now()))));
            }
            if (!carriedOver) {
                throw Refusal.invalid("alloc %s is not part of deployment %s".formatted(allocationId, id));
            }
            return allocation;
        }
    }
}
