package dev.steppe.agent.hooks.service;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.agent.discovery.check.HealthCheckProbeResult;
import dev.steppe.agent.discovery.check.HealthCheckThresholdCounter;
import dev.steppe.model.Problems;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.CheckRestart;
import dev.steppe.model.job.Service;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one health check repeatedly, on a thread of its own. */
final class HealthCheckLoop {
    /**
     * Until a network check first passes, its pause starts at this and grows, so that a deployment need not wait a
     * whole interval.
     */
    private static final Duration FIRST_PAUSE = Duration.ofMillis(200);

    private final ResolvedHealthCheck resolved;
    private final ServiceOwningGroupOrTask owner;
    private final Runnable onChange;
    private final HealthCheckThresholdCounter thresholds;
    private final @Nullable CheckRestartDecider restartDecider;
    private final Thread thread = Thread.ofVirtual().name("check").unstarted(this::run);
    private volatile LatestProbe latest;

    private record LatestProbe(HealthCheckProbeResult outcome, Instant time) {}

    /** A check's newest result, as the API shows it. */
    @JsonInclude(JsonInclude.Include.NON_DEFAULT)
    record CheckResultView(
            String id,
            String check,
            String group,
            String task,
            String service,
            String mode,
            String status,
            int statusCode,
            String output,
            long timestamp) {}

    HealthCheckLoop(ResolvedHealthCheck resolved, ServiceOwningGroupOrTask owner, Runnable onChange) {
        CheckRestart restart = resolved.check().checkRestart();
        this.resolved = resolved;
        this.owner = owner;
        this.onChange = onChange;
        this.thresholds = new HealthCheckThresholdCounter(resolved.check());
        this.restartDecider = restart == null
                ? null
                : new CheckRestartDecider(restart, resolved.check().interval());
        this.latest = new LatestProbe(HealthCheckProbeResult.of(thresholds.status(), "waiting to run"), Instant.now());
        thread.start();
    }

    void stop() {
        thread.interrupt();
    }

    ServiceHealth health() {
        return latest.outcome().health();
    }

    boolean isHealthyForDeployment() {
        return switch (resolved.check().onUpdate()) {
            case REQUIRE_HEALTHY -> health() == ServiceHealth.PASSING;
            case IGNORE_WARNINGS -> health().compareTo(ServiceHealth.WARNING) <= 0;
            case IGNORE -> true;
        };
    }

    CheckStatus status() {
        HealthCheckProbeResult outcome = latest.outcome();
        return new CheckStatus(
                id(), resolved.check().name(), resolved.check().type(), outcome.health(), "", outcome.summary());
    }

    private String id() {
        String identity = String.join(
                "/",
                owner.group().assignment().id(),
                owner.taskName(),
                resolved.service(),
                resolved.servicePort(),
                "" + resolved.position());
        return UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "");
    }

    CheckResultView result() {
        LatestProbe last = latest;
        return new CheckResultView(
                id(),
                resolved.check().name(),
                owner.group().assignment().name(),
                owner.taskName(),
                resolved.service(),
                resolved.check().onUpdate() == Service.OnUpdate.IGNORE ? "readiness" : "healthiness",
                switch (last.outcome().health()) {
                    case PASSING -> "success";
                    case PENDING -> "pending";
                    case WARNING, CRITICAL -> "failure";
                },
                last.outcome().statusCode(),
                last.outcome().output(),
                last.time().getEpochSecond());
    }

    private void run() {
        Duration interval = resolved.check().interval();
        Duration pause = FIRST_PAUSE;
        try {
            while (true) {
                // A script costs a process and may have side effects, so it is retried early only while its task is not
                // running.
                boolean scriptRuns =
                        resolved.check().type().equals("script") && startedAt().isPresent();
                HealthCheckProbeResult outcome = SingleHealthCheckExecutor.run(resolved, owner);
                recordResult(outcome);
                pause = scriptRuns || outcome.health() != ServiceHealth.CRITICAL ? interval : pause;
                Thread.sleep(pause);
                pause = Collections.min(List.of(interval, pause.plus(pause.dividedBy(2))));
            }
        } catch (InterruptedException _) {
            // Stopped.
        }
    }

    private void recordResult(HealthCheckProbeResult outcome) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        ServiceHealth before = health();
        ServiceHealth status = thresholds.add(outcome.health());
        latest = new LatestProbe(
                new HealthCheckProbeResult(status, outcome.output(), outcome.statusCode()), Instant.now());
        if (status != before) {
            onChange.run();
        }
        if (restartDecider != null && restartDecider.shouldRestart(status, startedAt(), Instant.now())) {
            String reason =
                    "healthcheck: check " + Problems.quote(resolved.check().name()) + " unhealthy";
            owner.tasks(resolved.check().taskName()).forEach(task -> task.restart(reason, true));
        }
    }

    /**
     * The latest start among the tasks that the check covers. A group's check ignores tasks with a {@code lifecycle}
     * block.
     */
    private Optional<Instant> startedAt() {
        String name = resolved.check().taskName();
        return owner.tasks(name).stream()
                .filter(task -> task.running().isPresent()
                        && (!name.isEmpty() || task.task().lifecycle() == null))
                .flatMap(task -> Stream.ofNullable(task.state().startedAt()))
                .max(Comparator.naturalOrder());
    }
}
