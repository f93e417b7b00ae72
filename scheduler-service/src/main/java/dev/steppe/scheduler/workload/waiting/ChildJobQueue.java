package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The children of one job that wait to start, oldest first. They have no evaluation, so they cost the scheduler nothing.
 * The parent's cap and dependencies apply as they are now, even if it is stopped.
 */
public record ChildJobQueue(StateTableReadAccess state, JobKey parent) {
    /** Stores a new child, and returns whether it has to wait. If not, the caller evaluates it. */
    public static boolean add(Transaction tx, Job child) {
        ChildJobQueue queue = new ChildJobQueue(tx, new JobKey(child.namespace(), child.parentId()));
        int length = tx.jobs().queueLength(queue.parent);
        if (length >= Limits.WAITING_DISPATCHES && child.dispatched()) {
            throw new Refusal(
                    ErrorCode.OVERLOADED,
                    "job %s already has %d dispatches waiting, which is the limit; dispatch again later"
                            .formatted(Problems.quote(queue.parent), length));
        }
        boolean waits = !child.launchesChildren() && (length > 0 || queue.room(child) == 0);
        JobVersionWriter.submit(tx, child);
        if (waits) {
            tx.put(tx.jobs().requireStored(child.key()).withWaiting(true));
        }
        return waits;
    }

    /** The children whose turn has come, but no more than {@code most}. */
    List<StoredJob> due(int most) {
        Job rules = state.jobs()
                .queueOf(parent)
                .findFirst()
                .map(state.jobs()::governingSpecOf)
                .orElse(null);
        if (rules == null) {
            return List.of();
        }
        // The children of a purged parent each have rules of their own, so those that differ get a later command.
        return state.jobs()
                .queueOf(parent)
                .limit(Math.min(most, room(rules)))
                .takeWhile(child -> {
                    Job own = state.jobs().governingSpecOf(child);
                    return own.maxConcurrent() == rules.maxConcurrent()
                            && own.dependsOn().equals(rules.dependsOn());
                })
                .toList();
    }

    /**
     * How many children count against the cap. One that was stopped or purged does until its tasks have exited, and so
     * does one that only its node knows after a restore.
     */
    public int running() {
        Set<JobKey> running = new HashSet<>();
        state.jobs().activeChildrenOf(parent).forEach(child -> running.add(child.key()));
        for (Allocation allocation : state.allocations().unfinishedDispatchesOf(parent)) {
            // A passive node never says that anything has ended.
            if (allocation.live()
                    || state.nodeCredentials()
                            .find(allocation.nodeId())
                            .filter(it -> it.passive())
                            .isEmpty()) {
                running.add(allocation.job());
            }
        }
        return running.size();
    }

    /** The queue in words, under the cap of {@code spec}. */
    public String describe(Job spec) {
        String cap = spec.maxConcurrent() == 0
                ? ""
                : "; max_concurrent lets %d run at a time".formatted(spec.maxConcurrent());
        return "Of the jobs that %s launched, %d are running and %d are waiting%s"
                .formatted(Problems.quote(parent.id()), running(), state.jobs().queueLength(parent), cap);
    }

    private int room(Job spec) {
        int cap = spec.maxConcurrent();
        // After a restore, any node that has yet to report may run some.
        boolean full = cap > 0
                && (state.nodeCredentials().recovering()
                        || state.jobs().activeChildrenOf(parent).size() >= cap);
        if (full || DependencyCheck.unmet(state, spec).isPresent()) {
            return 0;
        }
        return cap == 0 ? Integer.MAX_VALUE : Math.max(0, cap - running());
    }
}
