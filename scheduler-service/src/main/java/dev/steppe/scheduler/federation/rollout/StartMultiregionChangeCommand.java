package dev.steppe.scheduler.federation.rollout;

import dev.steppe.model.Problems;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commits a multi-region change: applies this region's part, and journals every other region's part for delivery. */
record StartMultiregionChangeCommand(
        String localRegion, JobKey job, List<RegionJobChange> changes, IndexCheck check, JobAdmissionCheck admission)
        implements Command<JobWriteResponse> {
    @Override
    public JobWriteResponse decide(Transaction tx) {
        check.verify(tx.jobs().modifyIndexOf(job));
        JobWriteResponse response = new JobWriteResponse("", 0, tx.jobs().modifyIndexOf(job), "", tx.index());
        for (RegionJobChange change : changes) {
            if (change.region().equals(localRegion)) {
                AcceptRegionChangeCommand own = new AcceptRegionChangeCommand(change);
                checkAgain(tx, own.specIn(tx));
                response = own.decide(tx);
            } else {
                // At feature version 1, a late delivery uses the counts that the spec had at the preflight.
                tx.put(
                        tx.featureVersion() >= 2
                                ? change
                                : change.withPreserveCounts(false).withOfferedAt(0));
            }
        }
        return response;
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    /** The preflight ran outside the writer, and the state may have changed since. */
    private void checkAgain(Transaction tx, @Nullable Job spec) {
        if (spec != null) {
            Problems problems = new Problems();
            admission.check(tx, spec, problems);
            problems.refuseIfAny("invalid job");
        }
    }
}
