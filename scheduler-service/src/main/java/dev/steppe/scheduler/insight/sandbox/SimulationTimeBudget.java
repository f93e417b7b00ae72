package dev.steppe.scheduler.insight.sandbox;

import java.time.Duration;
import java.util.function.LongSupplier;

/** The real time that an answer may take. Long work calls {@link #check} between its steps. */
public final class SimulationTimeBudget {
    public static final SimulationTimeBudget UNLIMITED = of(Duration.ofDays(1), () -> 0);

    private final LongSupplier nanos;
    private final long start;
    private final long length;

    /** Aborts the work when the budget runs out. */
    public static final class BudgetSpentException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private BudgetSpentException() {
            super(null, null, false, false);
        }
    }

    private SimulationTimeBudget(LongSupplier nanos, long length) {
        this.nanos = nanos;
        this.start = nanos.getAsLong();
        this.length = length;
    }

    /** Starts now, by a monotonic clock in nanoseconds. */
    public static SimulationTimeBudget of(Duration time, LongSupplier nanos) {
        return new SimulationTimeBudget(nanos, time.toNanos());
    }

    public void check() {
        if (left() <= 0) {
            throw new BudgetSpentException();
        }
    }

    /** A budget of the remaining time divided by {@code parts}. */
    public SimulationTimeBudget share(int parts) {
        return new SimulationTimeBudget(nanos, left() / parts);
    }

    public boolean halfSpent() {
        return left() < length / 2;
    }

    private long left() {
        return length - (nanos.getAsLong() - start);
    }
}
