package dev.steppe.scheduler.workload.launch;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Periodic;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Closes a job's cut-over, and makes up for the turns of its schedule that came while neither cluster kept it. Both are
 * one commit, so a command that is sent again launches nothing.
 *
 * @param until when a cluster took the schedule up again
 * @param launchedElsewhere the Unix seconds in the names of the other cluster's children
 * @param launch false to only count the missed turns
 */
record EndCutOverCommand(JobKey key, Instant until, Set<Long> launchedElsewhere, boolean launch)
        implements Command<EndCutOverCommand.CutOverEnded> {
    /** More missed turns than this become one launch, as they do after a time without a leader. */
    static final int MAX_LAUNCHES = 100;

    /** A turn that was due just before the stop may not have been launched yet. */
    private static final Duration MARGIN = Duration.ofSeconds(2);

    /** {@code missed} stops counting above {@link #MAX_LAUNCHES}. */
    record CutOverEnded(int missed, int launched, long index) {}

    @Override
    public CutOverEnded decide(Transaction tx) {
        OpenCutOver open = OpenCutOver.of(tx, key).orElse(null);
        if (open == null) {
            return new CutOverEnded(0, 0, tx.jobs().modifyIndexOf(key));
        }
        tx.delete(open);
        Job job = tx.jobs().require(key);
        Periodic periodic = job.periodic();
        if (periodic == null || !periodic.enabled() || CronSchedule.awaitsDispatch(job)) {
            return new CutOverEnded(0, 0, tx.index());
        }
        List<Instant> missed =
                missedTurns(tx, job, new CronSchedule(periodic), open.began().minus(MARGIN));
        int wanted = periodic.prohibitOverlap() || missed.size() > MAX_LAUNCHES ? 1 : MAX_LAUNCHES;
        boolean skipped = !launch || (periodic.prohibitOverlap() && ChildJobFactory.hasActiveChild(tx, key));
        List<Instant> turns = missed.stream().limit(skipped ? 0 : wanted).toList();
        turns.forEach(turn -> ChildJobFactory.launchPeriodic(tx, job, turn));
        return new CutOverEnded(missed.size(), turns.size(), tx.index());
    }

    private List<Instant> missedTurns(Transaction tx, Job job, CronSchedule schedule, Instant after) {
        // Later turns of a job that runs here are the watcher's, even if it has yet to launch them.
        Instant last = Collections.min(List.of(until, job.stop() ? tx.now() : job.submitTime()));
        return Stream.iterate(schedule.next(after), Optional::isPresent, turn -> turn.flatMap(schedule::next))
                .map(Optional::orElseThrow)
                .takeWhile(turn -> !turn.isAfter(last))
                .filter(turn -> !launchedElsewhere.contains(turn.getEpochSecond()))
                .filter(turn -> tx.jobs()
                        .stored(ChildJobFactory.periodicKey(job, turn.getEpochSecond()))
                        .isEmpty())
                .limit(MAX_LAUNCHES + 1)
                .toList();
    }
}
