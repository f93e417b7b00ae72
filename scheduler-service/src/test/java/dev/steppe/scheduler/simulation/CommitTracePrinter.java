package dev.steppe.scheduler.simulation;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.schema.job.JobSpecRelease;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.io.PrintStream;
import java.time.ZoneOffset;
import java.util.Optional;

/** Prints each commit of a simulation, for following a seed that fails. */
record CommitTracePrinter(String region, PrintStream out) implements CommitListener {
    @Override
    public void committed(StateCommit commit) {
        for (RowEdit<?, ?> edit : commit.edits()) {
            String verb = edit.before() == null ? "new" : edit.after() == null ? "deleted" : "changed";
            describe(edit.latest())
                    .ifPresent(text -> out.printf(
                            "%s %d %tT %s %s%n",
                            region, commit.index(), commit.time().atOffset(ZoneOffset.UTC), verb, text));
        }
    }

    private static String describeGroup(TaskGroup it) {
        return "%s x%d %s %s disconnect %s/%s%s %s"
                .formatted(
                        it.name(),
                        it.count(),
                        it.tasks().getFirst().env(),
                        it.constraints(),
                        it.disconnect() == null ? it.maxClientDisconnect() : it.disconnect(),
                        it.stopAfterClientDisconnect(),
                        it.scaling() == null ? "" : " autoscaled",
                        it.update());
    }

    private static Optional<String> describe(Object row) {
        return Optional.ofNullable(
                switch (row) {
                    case Allocation it ->
                        "alloc %s %s on %s release %d %s/%s '%s'%s%s deployment %s health %s after %s"
                                .formatted(
                                        Ids.shorten(it.id()),
                                        it.name(),
                                        it.nodeId(),
                                        it.release(),
                                        it.desired(),
                                        it.status(),
                                        it.desiredDescription(),
                                        (it.canary() ? " canary" : "") + (it.stray() ? " stray" : ""),
                                        it.transition().migrate() ? " migrate" : "",
                                        Ids.shorten(it.deploymentId()),
                                        it.health()
                                                .map(Health::healthy)
                                                .map(String::valueOf)
                                                .orElse("-"),
                                        Ids.shorten(it.lineage().previousId()));
                    case Evaluation it ->
                        "eval %s of %s %s %s until %s queued %s"
                                .formatted(
                                        Ids.shorten(it.id()),
                                        it.jobId(),
                                        it.triggeredBy(),
                                        it.status(),
                                        it.waitUntil(),
                                        it.queuedAllocations());
                    case Deployment it ->
                        "deployment %s of %s v%d '%s' %s"
                                .formatted(
                                        Ids.shorten(it.id()),
                                        it.jobId(),
                                        it.jobVersion(),
                                        it.statusDescription(),
                                        it.taskGroups());
                    case Node it ->
                        "node %s %s %s %s drain %s"
                                .formatted(
                                        it.id(),
                                        it.meta(),
                                        it.status(),
                                        it.schedulingEligibility(),
                                        it.drainStrategy());
                    case StoredJob it -> "job %s %s %s".formatted(it.key(), it.status(), it.current());
                    case JobSpecRelease it ->
                        "release %d of %s: %s"
                                .formatted(
                                        it.index(),
                                        it.spec().id(),
                                        it.spec().taskGroups().stream()
                                                .map(CommitTracePrinter::describeGroup)
                                                .toList());
                    case RebalanceMove it ->
                        "move of %s to %s %s %s"
                                .formatted(
                                        Ids.shorten(it.allocationId()), it.toNodeId(), it.status(), it.description());
                    case AcceptedRegionRollout it -> it.toString();
                    case Quota it ->
                        "quota %s %s"
                                .formatted(
                                        it.name(),
                                        it.limits().stream()
                                                .limit(1)
                                                .map(QuotaLimit::ceilings)
                                                .toList());
                    case QuotaUsage it ->
                        "usage of %s %s".formatted(it.name(), it.used().amounts());
                    case Namespace it -> "namespace %s with quota '%s'".formatted(it.name(), it.quota());
                    case NodeCredentialTable.NodeCredentialRow it
                    when it.awaited() -> "node %s is awaited".formatted(it.nodeId());
                    default -> null;
                });
    }
}
