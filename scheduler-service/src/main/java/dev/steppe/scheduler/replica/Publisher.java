package dev.steppe.scheduler.replica;

import dev.steppe.scheduler.writer.CommitListener;
import dev.steppe.scheduler.writer.LeaderDuty;
import dev.steppe.scheduler.writer.Step;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shows durable steps to the rest of the scheduler. One bean's failure must not keep the news from the others. */
final class Publisher {
    private static final Logger log = LoggerFactory.getLogger(Publisher.class);

    private final LocalReplica replica;
    private final List<CommitListener> listeners;
    private final List<LeaderDuty> duties;

    Publisher(LocalReplica replica, List<CommitListener> listeners, List<LeaderDuty> duties) {
        this.replica = replica;
        this.listeners = listeners;
        this.duties = duties;
    }

    void publish(Step step) {
        replica.advance(step.after());
        switch (step) {
            case Step.Committed committed -> tell(listeners, listener -> listener.committed(committed.commit()));
            case Step.Replaced replaced ->
                tell(listeners, listener -> listener.replaced(replaced.after().state()));
            case Step.Unchanged _ -> {}
        }
    }

    void beginDuties(HeldLease lease) {
        replica.lead(lease);
        tell(duties, duty -> duty.begin(replica.state()));
        replica.dutiesBegun();
    }

    void endDuties() {
        replica.lead(null);
        tell(duties.reversed(), LeaderDuty::end);
    }

    private static <T> void tell(List<T> beans, Consumer<T> news) {
        for (T bean : beans) {
            try {
                news.accept(bean);
            } catch (RuntimeException | Error e) {
                log.error("{} failed", bean, e);
            }
        }
    }
}
