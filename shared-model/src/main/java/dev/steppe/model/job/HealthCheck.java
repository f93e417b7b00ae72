package dev.steppe.model.job;

/** What decides that a new allocation is healthy. */
public enum HealthCheck {
    CHECKS,
    TASK_STATES,
    MANUAL
}
