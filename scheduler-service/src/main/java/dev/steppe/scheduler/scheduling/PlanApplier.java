package dev.steppe.scheduler.scheduling;

import dev.steppe.scheduler.state.Transaction;

public final class PlanApplier {
    private PlanApplier() {}

    public static PlanResult apply(Transaction tx, Plan plan) {
        throw new UnsupportedOperationException("applying a plan");
    }
}
