package dev.steppe.scheduler.workload.launch;

import dev.steppe.model.internal.cron.CronExpression;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Periodic;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The launch times of a periodic job, by the wall clock of its time zone. A time that daylight saving skips never
 * comes, and a time that it repeats comes twice.
 */
public final class CronSchedule {
    private final List<CronExpression> crons;
    private final ZoneRules zone;

    CronSchedule(Periodic periodic) {
        this(expressions(periodic), ZoneId.of(periodic.timeZone()));
    }

    /** Throws if an expression is malformed. */
    public CronSchedule(List<String> expressions, ZoneId zone) {
        this.crons = expressions.stream().map(CronExpression::new).toList();
        this.zone = zone.getRules();
    }

    /** The job's first launch after {@code time}, if it has one. */
    public static Optional<Instant> nextLaunch(Job job, Instant time) {
        Periodic periodic = job.periodic();
        return periodic == null || !periodic.enabled() || job.stop() || awaitsDispatch(job)
                ? Optional.empty()
                : new CronSchedule(periodic).next(time);
    }

    /**
     * Whether the job is a parameterized parent. If it is also periodic, each dispatched child follows the schedule.
     */
    static boolean awaitsDispatch(Job job) {
        return job.parameterizedJob() != null && !job.dispatched();
    }

    static List<String> expressions(Periodic periodic) {
        return periodic.spec().isEmpty() ? periodic.specs() : List.of(periodic.spec());
    }

    /**
     * The first match after {@code time}. It searches between two changes of the zone's offset at a time, so
     * {@link CronExpression} can assume a fixed offset.
     */
    public Optional<Instant> next(Instant time) {
        Instant periodStart = time;
        Instant after = time;
        while (true) {
            Optional<Instant> match = firstMatch(after, zone.getOffset(periodStart));
            ZoneOffsetTransition transition = zone.nextTransition(periodStart);
            if (transition == null || match.isEmpty() || match.get().isBefore(transition.getInstant())) {
                return match;
            }
            periodStart = transition.getInstant();
            after = periodStart.minusSeconds(1);
        }
    }

    private Optional<Instant> firstMatch(Instant after, ZoneOffset offset) {
        return crons.stream().flatMap(cron -> cron.next(after, offset).stream()).min(Comparator.naturalOrder());
    }
}
