package dev.steppe.model.job;

/** When a task runs, relative to its group's main tasks. A sidecar keeps running beside them. */
public record Lifecycle(Hook hook, boolean sidecar) {
    public enum Hook {
        PRESTART,
        POSTSTART,
        POSTSTOP
    }
}
