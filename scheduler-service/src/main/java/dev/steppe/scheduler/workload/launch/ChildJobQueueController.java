package dev.steppe.scheduler.workload.launch;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import dev.steppe.scheduler.workload.waiting.ChildJobQueue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The routes behind {@code steppe job queue}. */
@RestController
final class ChildJobQueueController {
    private static final int CANCELLED_PER_COMMAND = 100;
    private static final int MAX_LISTED = 1_000;

    private final StateCommandSubmitter commands;

    /** @param jobs the first of the {@code waiting} children, in the order in which they will start */
    record ChildQueue(int maxConcurrent, int running, int waiting, List<QueuedChild> jobs) {}

    record QueuedChild(String id, int position, @UnixNanos Instant submitTime, Map<String, String> meta) {}

    record CancelledChildren(int cancelled, long index) {}

    ChildJobQueueController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/steppe/job/{id}/queue")
    ChildQueue list(@PathVariable String id, ApiRequest query) {
        JobKey parent = query.job(id);
        ClusterState state = query.await(BlockingQueryWatchScope.of(JobTable.TABLE));
        int cap = specOf(state, parent).maxConcurrent();
        long skipped = query.number("offset");
        List<QueuedChild> listed = new ArrayList<>();
        state.jobs()
                .queueOf(parent)
                .skip(skipped)
                .limit(MAX_LISTED)
                .forEach(child -> listed.add(new QueuedChild(
                        child.key().id(),
                        (int) skipped + listed.size() + 1,
                        child.current().submitTime(),
                        state.jobs().specOf(child).meta())));
        return new ChildQueue(
                cap, new ChildJobQueue(state, parent).running(), state.jobs().queueLength(parent), listed);
    }

    /** Stops the children that wait now. It leaves alone any that start or are dispatched meanwhile. */
    @DeleteMapping("/v1/steppe/job/{id}/queue")
    CancelledChildren cancel(@PathVariable String id, ApiRequest query) {
        JobKey parent = query.job(id);
        ClusterState state = query.state();
        specOf(state, parent);
        CancelledChildren total = new CancelledChildren(0, state.index());
        for (List<StoredJob> batch : state.jobs()
                .queueOf(parent)
                .gather(Gatherers.windowFixed(CANCELLED_PER_COMMAND))
                .toList()) {
            CancelledChildren done = commands.run(tx -> {
                List<StoredJob> waiting = batch.stream()
                        .flatMap(child -> tx.jobs().stored(child.key()).stream())
                        .filter(StoredJob::waiting)
                        .toList();
                for (StoredJob child : waiting) {
                    // A child that never ran has nothing for an evaluation to stop.
                    if (tx.allocations().ofJob(child.key()).isEmpty()) {
                        JobVersionWriter.stop(tx, child.key());
                    } else {
                        new StopJobCommand(child.key(), false, false, 0).decide(tx);
                    }
                }
                return new CancelledChildren(waiting.size(), waiting.isEmpty() ? tx.index() - 1 : tx.index());
            });
            total = new CancelledChildren(total.cancelled() + done.cancelled(), done.index());
        }
        query.setWriteIndex(total.index());
        return total;
    }

    /** The queue of a purged parent can still be read and cancelled. */
    private static Job specOf(ClusterState state, JobKey parent) {
        Job spec = state.jobs()
                .queueOf(parent)
                .findFirst()
                .map(state.jobs()::governingSpecOf)
                .orElseGet(() -> state.jobs().require(parent));
        if (!spec.launchesChildren() && state.jobs().queueLength(parent) == 0) {
            throw Refusal.invalid(
                    "job " + Problems.quote(parent) + " has no queue, since it is neither parameterized nor periodic");
        }
        return spec;
    }
}
