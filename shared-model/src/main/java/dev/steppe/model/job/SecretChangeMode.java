package dev.steppe.model.job;

/** What happens to a task when its identity or its Vault token is replaced. */
public enum SecretChangeMode {
    NOOP,
    RESTART,
    SIGNAL
}
