package dev.steppe.scheduler.scheduling;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.scheduler.state.State;
import java.time.Instant;

public final class Scheduler {
    private Scheduler() {}

    public static Decision schedule(State state, Evaluation evaluation, Instant now, long seed) {
        throw new UnsupportedOperationException("scheduling");
    }

    public static Decision scheduleAgain(State state, Evaluation evaluation, Instant now, long seed) {
        throw new UnsupportedOperationException("scheduling");
    }
}
