package dev.steppe.model.allocation;

import java.time.Instant;

/** The verdict on a new allocation: for the deployment that it names or, with none, for a migration. */
public record Health(boolean healthy, String deploymentId, Instant timestamp) {}
