package dev.steppe.scheduler.workload.launch;

import dev.steppe.model.Problems;
import dev.steppe.model.internal.cron.PeriodicRules;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.workload.job.StatelessJobSpecCheck;
import java.time.InstantSource;
import org.springframework.stereotype.Component;

/** Refuses a malformed periodic block, and warns of a schedule that never fires. */
@Component
final class PeriodicSpecCheck implements StatelessJobSpecCheck {
    private final InstantSource clock;

    PeriodicSpecCheck(InstantSource clock) {
        this.clock = clock;
    }

    @Override
    public void check(Job job, Problems problems) {
        PeriodicRules.check(job, clock.instant(), problems);
    }
}
