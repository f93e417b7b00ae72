package dev.steppe.scheduler.job;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.state.Tables;

/** A bean with a say in whether a job may be stored. It runs inside the command, so it must be quick and pure. */
@FunctionalInterface
public interface Admission {
    /** Notes errors and warnings in {@code problems}, or throws a refusal of its own. */
    void check(Tables state, Job job, Problems problems);
}
