package dev.steppe.model.job;

import dev.steppe.model.json.Default;

/** A {@code depends_on} block: a new release waits until {@code job}, in the same namespace, has this status. */
public record JobDependency(String job, @Default("complete") Status status) {
    public enum Status {
        COMPLETE,
        HEALTHY
    }
}
