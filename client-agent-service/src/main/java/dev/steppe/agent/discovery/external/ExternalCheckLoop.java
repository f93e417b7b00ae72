package dev.steppe.agent.discovery.external;

import dev.steppe.agent.discovery.check.HealthCheckProbeResult;
import dev.steppe.agent.discovery.check.HealthCheckThresholdCounter;
import dev.steppe.agent.discovery.check.NetworkCheckProbe;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Runs one external check on a thread of its own: it probes, or waits for its TTL to run out. */
final class ExternalCheckLoop {
    private static final Duration LEAST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_TTL_PAUSE = Duration.ofSeconds(30);

    private final ExternalCheck check;
    private final ExternalServiceRegistry registry;
    private final Thread thread = Thread.ofVirtual().name("external-check").unstarted(this::run);
    private volatile long renewedNanos = System.nanoTime();
    private volatile long lastNotCriticalNanos = System.nanoTime();
    private volatile CheckStatus state;

    ExternalCheckLoop(ExternalCheck check, ExternalServiceRegistry registry) {
        this.check = check;
        this.registry = registry;
        this.state = check.state();
    }

    void start() {
        if (!check.probe().type().equals(ExternalCheck.MAINTENANCE)) {
            thread.start();
        }
    }

    void stop() {
        thread.interrupt();
    }

    ExternalCheck current() {
        return check.withState(state);
    }

    void renew() {
        renewedNanos = System.nanoTime();
    }

    void set(ServiceHealth status, String output) {
        if (status != ServiceHealth.CRITICAL || state.status() != ServiceHealth.CRITICAL) {
            lastNotCriticalNanos = System.nanoTime();
        }
        state = state.withStatus(status).withOutput(output);
    }

    boolean hasExpired() {
        return !ttlLeft().isPositive();
    }

    private Duration ttlLeft() {
        return check.probe().interval().minusNanos(System.nanoTime() - renewedNanos);
    }

    private void run() {
        HealthCheckThresholdCounter thresholds = new HealthCheckThresholdCounter(check.probe());
        Duration interval = Collections.max(List.of(check.probe().interval(), LEAST_PAUSE));
        try {
            while (true) {
                Duration pause = interval;
                if (check.probe().type().equals(ExternalCheck.TTL)) {
                    Duration left = ttlLeft();
                    registry.expire(this);
                    pause = Collections.min(List.of(left.isPositive() ? left : interval, LONGEST_TTL_PAUSE));
                } else {
                    HealthCheckProbeResult outcome = NetworkCheckProbe.run(check.probe(), check.endpoint());
                    if (thresholds.add(outcome.health()) == outcome.health()) {
                        registry.probed(this, outcome);
                    }
                }
                if (check.deregisterAfter().isPositive()
                        && state.status() == ServiceHealth.CRITICAL
                        && System.nanoTime() - lastNotCriticalNanos
                                > check.deregisterAfter().toNanos()) {
                    registry.abandon(this);
                }
                Thread.sleep(pause);
            }
        } catch (InterruptedException _) {
            // Stopped.
        }
    }
}
