package dev.steppe.model.catalog;

/** What checks say of an instance, from best to worst. One without checks is passing. */
public enum ServiceHealth {
    PASSING,
    WARNING,
    /** Not checked yet. */
    PENDING,
    CRITICAL
}
