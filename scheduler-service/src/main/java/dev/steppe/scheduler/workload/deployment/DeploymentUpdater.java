package dev.steppe.scheduler.workload.deployment;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The changes to one active deployment, shared by {@link AdvanceDeploymentCommand} and operators' commands. */
record DeploymentUpdater(Transaction tx, Deployment deployment) {
    static final String UNHEALTHY = "Failed due to unhealthy allocations";
    static final String OVERDUE = "Failed due to progress deadline";

    /**
     * Refuses a deployment that has ended or been superseded. {@code action} completes "can't ... terminal
     * deployment", a text that clients compare.
     */
    static DeploymentUpdater forOperatorAction(Transaction tx, String id, String action) {
        Deployment deployment = tx.deployments().require(id);
        if (!deployment.active()) {
            throw terminal(action, "its status is " + Json.name(deployment.status()));
        }
        DeploymentNextStep assessment = DeploymentNextStep.of(tx, deployment, tx.now());
        if (assessment.step() == DeploymentNextStep.PlainStep.CANCEL) {
            throw terminal(action, "its job has changed since");
        }
        return new DeploymentUpdater(tx, assessment.deployment());
    }

    private static Refusal terminal(String action, String why) {
        String summary = "can't " + action + " terminal deployment";
        return new Refusal(ErrorCode.INVALID, summary, summary + ": " + why);
    }

    DeploymentWriteResponse store() {
        tx.put(deployment);
        return new DeploymentWriteResponse("", 0, tx.index(), null, tx.index());
    }

    DeploymentWriteResponse advance() {
        return storeAndEvaluate(deployment, null);
    }

    DeploymentWriteResponse cancel() {
        return new DeploymentUpdater(tx, DeploymentRules.cancelled(tx, deployment)).store();
    }

    /**
     * Completes the deployment in this region. A multi-region deployment is then blocked until the other regions
     * finish.
     */
    DeploymentWriteResponse finish() {
        return deployment.multiregion()
                ? new DeploymentUpdater(
                                tx,
                                withStatus(
                                        Deployment.Status.BLOCKED,
                                        "Deployment is complete but waiting for other regions"))
                        .store()
                : succeed();
    }

    /** Refuses an action that would start or move a deployment while it waits for other regions. */
    DeploymentUpdater requireNotWaitingForRegions(String action) {
        if (deployment.waitsForRegions()) {
            throw Refusal.invalid("cannot %s a deployment that is %s: it is waiting for other regions"
                    .formatted(action, Json.name(deployment.status())));
        }
        return this;
    }

    DeploymentWriteResponse succeed() {
        // The job may have been scaled while this region waited for the others, so later versions are stable too.
        job().history().stream()
                .filter(version -> version.number() >= deployment.jobVersion())
                .forEach(version -> JobVersionWriter.markStable(tx, deployment.jobKey(), version.number(), true));
        Deployment done = withStatus(Deployment.Status.SUCCESSFUL, "Deployment completed successfully");
        // A system job now leaves the nodes that its new release does not want.
        return wasScaled() || job().type().runsOnEveryNode()
                ? storeAndEvaluate(done, null)
                : new DeploymentUpdater(tx, done).store();
    }

    DeploymentWriteResponse pause() {
        // An allocation that breaks a hard rule, and was waiting for its turn to be updated, must now be moved instead.
        JobEvaluationRequester.request(tx, tx.jobs().current(job()), Trigger.DEPLOYMENT_WATCHER, Duration.ZERO);
        return new DeploymentUpdater(tx, withStatus(Deployment.Status.PAUSED, "Deployment is paused")).store();
    }

    DeploymentWriteResponse resume() {
        Map<String, GroupRollout> groups = new TreeMap<>(deployment.taskGroups());
        if (deployment.status() != Deployment.Status.RUNNING) {
            groups.replaceAll((_, group) -> DeploymentRules.withFreshDeadline(group, tx.now()));
        }
        Deployment resumed = withStatus(Deployment.Status.RUNNING, DeploymentRules.describeRunning(groups.values()));
        return storeAndEvaluate(resumed.withTaskGroups(Collections.unmodifiableMap(groups)), null);
    }

    /** Promotes the chosen groups that await promotion. Their canaries become ordinary allocations. */
    DeploymentWriteResponse promote(Predicate<String> chosen) {
        Map<String, GroupDeploymentProgress> waiting = GroupDeploymentProgress.of(tx, deployment, job());
        waiting.entrySet()
                .removeIf(group ->
                        !chosen.test(group.getKey()) || !group.getValue().awaitsPromotion());
        if (waiting.isEmpty()) {
            throw Refusal.invalid("no canaries to promote");
        }
        Map<String, GroupRollout> groups = new TreeMap<>(deployment.taskGroups());
        waiting.forEach((name, group) -> {
            if (!group.isFullyHealthy()) {
                throw Refusal.invalid(
                        "Task group %s has %d/%d healthy allocations; promote it once its canaries are healthy"
                                .formatted(
                                        Problems.quote(name),
                                        group.healthy(),
                                        group.stored().desiredCanaries()));
            }
            group.liveCanaries().forEach(canary -> tx.put(canary.withCanary(false)));
            // Canaries beyond the count are about to stop. Left in the high-water mark, they would hide later progress.
            int kept = Math.min(group.healthy(), group.stored().desiredTotal());
            groups.put(
                    name,
                    DeploymentRules.withFreshDeadline(
                            group.stored().withPromoted(true).withMostHealthyAllocs(kept), tx.now()));
        });
        Deployment promoted = deployment.withTaskGroups(Collections.unmodifiableMap(groups));
        return storeAndEvaluate(
                promoted.status() == Deployment.Status.RUNNING
                        ? promoted.withStatusDescription(DeploymentRules.describeRunning(groups.values()))
                        : promoted,
                null);
    }

    DeploymentWriteResponse fail(String reason, boolean revert) {
        if (!revert) {
            return failAs(reason, null);
        }
        StoredJob job = job();
        JobVersion stable = job.history().stream()
                .filter(version -> version.stable() && version.number() < deployment.jobVersion())
                .findFirst()
                .orElse(null);
        if (stable == null) {
            return failAs(reason + " - no stable job version to auto revert to", null);
        }
        Job target = withScaledCounts(job, tx.jobs().at(job, stable));
        // Reverting to the spec that has just failed would fail and revert again, for ever.
        if (stable.release() == job.current().release()
                || target.spec().equals(tx.jobs().current(job).spec())) {
            return failAs(
                    "%s - not rolling back to stable job version %d as current job has same specification"
                            .formatted(reason, stable.number()),
                    null);
        }
        try {
            SubmitPolicyEnforcer.CLUSTER.checkPolicies(tx, target.namespace(), () -> target, new Problems());
        } catch (Refusal refusal) {
            return failAs(
                    "%s - not rolling back to stable job version %d as %s"
                            .formatted(reason, stable.number(), refusal.getMessage()),
                    null);
        }
        RevertJobCommand.restore(tx, target);
        Optional.ofNullable(job.held()).ifPresent(held -> JobVersionWriter.holdAgain(tx, job.key(), held));
        return failAs(reason + " - rolling back to job version " + stable.number(), stable.number());
    }

    private DeploymentWriteResponse failAs(String description, @Nullable Long revertedTo) {
        return storeAndEvaluate(withStatus(Deployment.Status.FAILED, description), revertedTo);
    }

    private DeploymentWriteResponse storeAndEvaluate(Deployment changed, @Nullable Long revertedTo) {
        tx.put(changed);
        Evaluation evaluation = tx.put(Evaluation.of(tx.newId(), tx.jobs().current(job()), Trigger.DEPLOYMENT_WATCHER)
                .withPriority(deployment.evalPriority())
                .withDeploymentId(deployment.id()));
        return new DeploymentWriteResponse(evaluation.id(), tx.index(), tx.index(), revertedTo, tx.index());
    }

    private Deployment withStatus(Deployment.Status status, String description) {
        return deployment.withStatus(status).withStatusDescription(description);
    }

    /** A revert undoes the last submission, but keeps the counts that were scaled after it. */
    private Job withScaledCounts(StoredJob job, Job target) {
        Job current = tx.jobs().current(job);
        Job submitted = tx.jobs().at(job, JobVersionWriter.lastSubmission(job));
        return RegisterJobCommand.keepingCounts(
                current, target, group -> !current.group(group).equals(submitted.group(group)));
    }

    private boolean wasScaled() {
        return job().current().number() != deployment.jobVersion();
    }

    private StoredJob job() {
        return tx.jobs().requireStored(deployment.jobKey());
    }
}
