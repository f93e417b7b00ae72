package dev.steppe.scheduler.region;

import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.job.JobWritten;
import dev.steppe.scheduler.state.RegionOrder;
import dev.steppe.scheduler.state.Transaction;
import dev.steppe.scheduler.writer.Command;
import java.util.List;

/** Commits to a multi-region change: this region's part is carried out, and every other's is journalled for delivery. */
record IssueOrders(String home, JobKey job, List<RegionOrder> orders, IndexCheck check) implements Command<JobWritten> {
    @Override
    public JobWritten decide(Transaction tx) {
        check.verify(tx.jobs().modifyIndexOf(job));
        JobWritten written = new JobWritten("", 0, tx.jobs().modifyIndexOf(job), "", tx.index());
        for (RegionOrder order : orders) {
            if (order.region().equals(home)) {
                written = new AcceptOrder(order).decide(tx);
            } else {
                tx.put(order);
            }
        }
        return written;
    }

    @Override
    public boolean sheddable() {
        return true;
    }
}
