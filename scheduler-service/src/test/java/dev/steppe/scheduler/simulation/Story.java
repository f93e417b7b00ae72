package dev.steppe.scheduler.simulation;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.Commit;
import dev.steppe.scheduler.state.Edit;
import dev.steppe.scheduler.state.Release;
import dev.steppe.scheduler.state.StoredJob;
import dev.steppe.scheduler.writer.CommitListener;
import java.util.Optional;

/** Prints each commit of a simulation, for following a seed that fails. */
final class Story implements CommitListener {
    @Override
    public void committed(Commit commit) {
        for (Edit<?, ?> edit : commit.edits()) {
            String verb = edit.before() == null ? "new" : edit.after() == null ? "deleted" : "changed";
            describe(edit.latest())
                    .ifPresent(text -> System.out.printf("%d %s %s %s%n", commit.index(), commit.time(), verb, text));
        }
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
                                        it.canary() ? " canary" : "",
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
                    case Release it -> "release %d %s".formatted(it.index(), it.spec());
                    default -> null;
                });
    }
}
