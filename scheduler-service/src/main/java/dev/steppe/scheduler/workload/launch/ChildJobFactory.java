package dev.steppe.scheduler.workload.launch;

import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.waiting.ChildJobQueue;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.time.Instant;
import java.util.stream.LongStream;

/** Makes the children of periodic and parameterized jobs. */
final class ChildJobFactory {
    private ChildJobFactory() {}

    static Job of(Job parent, String id) {
        return parent.spec().with().id(id).name(id).parentId(parent.id()).build();
    }

    /**
     * Launches the child that is due at {@code time}. If that second's ID is taken, the child gets the next free
     * number.
     */
    static JobWriteResponse launchPeriodic(Transaction tx, Job parent, Instant time) {
        String id = LongStream.iterate(time.getEpochSecond(), second -> second + 1)
                .mapToObj(second -> periodicKey(parent, second))
                .filter(free -> tx.jobs().stored(free).isEmpty())
                .findFirst()
                .orElseThrow()
                .id();
        return launch(tx, of(parent, id).withPeriodic(null), Trigger.PERIODIC_JOB);
    }

    /** Stores a child, and evaluates it unless it has to wait. */
    static JobWriteResponse launch(Transaction tx, Job child, Trigger trigger) {
        if (!ChildJobQueue.add(tx, child)) {
            return JobWriteResponse.createEvaluation(tx, tx.jobs().require(child.key()), trigger, 0);
        }
        String warning = "Job %s is %s"
                .formatted(
                        Problems.quote(child.id()),
                        JobWait.summaryOf(tx, tx.jobs().requireStored(child.key())));
        return new JobWriteResponse("", 0, tx.index(), warning, tx.index(), true);
    }

    static JobKey periodicKey(Job parent, long second) {
        return new JobKey(parent.namespace(), parent.id() + "/periodic-" + second);
    }

    /** Whether any child is still active. A stopped child counts until its tasks have exited. */
    static boolean hasActiveChild(StateTableReadAccess state, JobKey parent) {
        return state.jobs().childrenOf(parent).stream()
                .anyMatch(child -> child.status() != JobStatus.DEAD
                        || state.allocations().ofJob(child.key()).stream()
                                .anyMatch(it -> !it.status().ended()));
    }
}
