package dev.steppe.model.job;

public enum JobType {
    SERVICE,
    BATCH,
    SYSTEM,
    SYSBATCH;

    /** Its tasks are meant to end, and ending with code 0 is success. */
    public boolean runsToCompletion() {
        return this == BATCH || this == SYSBATCH;
    }

    public boolean runsOnEveryNode() {
        return this == SYSTEM || this == SYSBATCH;
    }
}
