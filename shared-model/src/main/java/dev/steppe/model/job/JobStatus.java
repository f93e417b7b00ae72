package dev.steppe.model.job;

public enum JobStatus {
    PENDING,
    RUNNING,
    DEAD
}
