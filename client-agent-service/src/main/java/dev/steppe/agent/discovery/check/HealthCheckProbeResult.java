package dev.steppe.agent.discovery.check;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.catalog.ServiceHealth;

/** What one run of a check found. {@code statusCode} is 0 unless an HTTP server answered. */
public record HealthCheckProbeResult(ServiceHealth health, String output, int statusCode) {
    public static HealthCheckProbeResult of(ServiceHealth health, String output) {
        return new HealthCheckProbeResult(health, output, 0);
    }

    public static HealthCheckProbeResult failure(String target, Exception cause) {
        return of(ServiceHealth.CRITICAL, target + ": " + requireNonNullElse(cause.getMessage(), cause.toString()));
    }

    /** The output, with the HTTP status if there was one. */
    public String summary() {
        return statusCode == 0 ? output : "HTTP " + statusCode + ": " + output;
    }
}
