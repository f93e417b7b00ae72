package dev.steppe.agent.hooks.service;

import dev.steppe.agent.discovery.check.HealthCheckProbeResult;
import dev.steppe.agent.discovery.check.NetworkCheckProbe;
import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Runs a check once. */
final class SingleHealthCheckExecutor {
    private SingleHealthCheckExecutor() {}

    static HealthCheckProbeResult run(ResolvedHealthCheck resolved, ServiceOwningGroupOrTask owner)
            throws InterruptedException {
        ServiceCheck check = resolved.check();
        if (!check.type().equals("script")) {
            return NetworkCheckProbe.run(check, resolved.endpoint());
        }
        try {
            return script(check, owner);
        } catch (IOException | RuntimeException e) {
            return HealthCheckProbeResult.failure(check.command(), e);
        }
    }

    private static HealthCheckProbeResult script(ServiceCheck check, ServiceOwningGroupOrTask owner)
            throws IOException, InterruptedException {
        TaskHookContext task = owner.tasks(check.taskName()).getFirst();
        RunningTask run = task.running().orElseThrow(() -> new IOException("the task is not running"));
        List<String> command = Stream.concat(Stream.of(check.command()), check.args().stream())
                .map(task.environment()::interpolate)
                .toList();
        TaskScriptResult result = TaskScriptResult.of(run, command, check.timeout());
        return HealthCheckProbeResult.of(
                switch (result.exitCode()) {
                    case 0 -> ServiceHealth.PASSING;
                    case 1 -> ServiceHealth.WARNING;
                    default -> ServiceHealth.CRITICAL;
                },
                result.output());
    }
}
