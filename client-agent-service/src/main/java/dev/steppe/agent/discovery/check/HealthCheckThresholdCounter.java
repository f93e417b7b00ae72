package dev.steppe.agent.discovery.check;

import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;

/** Turns single outcomes into a status, which changes only after as many in a row as the check asks for. */
public final class HealthCheckThresholdCounter {
    private final ServiceCheck check;
    private ServiceHealth status;
    private int passes;
    private int failures;

    public HealthCheckThresholdCounter(ServiceCheck check) {
        this.check = check;
        this.status = switch (check.initialStatus()) {
            case "passing" -> ServiceHealth.PASSING;
            case "warning" -> ServiceHealth.WARNING;
            default -> ServiceHealth.PENDING;
        };
    }

    public ServiceHealth status() {
        return status;
    }

    public ServiceHealth add(ServiceHealth outcome) {
        boolean failed = outcome == ServiceHealth.CRITICAL;
        passes = failed ? 0 : passes + 1;
        failures = failed ? failures + 1 : 0;
        if (failed ? failures >= check.failuresBeforeCritical() : passes >= check.successBeforePassing()) {
            status = outcome;
        }
        return status;
    }
}
