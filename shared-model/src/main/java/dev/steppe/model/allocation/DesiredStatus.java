package dev.steppe.model.allocation;

/** What the scheduler wants of an allocation. */
public enum DesiredStatus {
    RUN,
    STOP,
    EVICT
}
