package dev.steppe.agent.hooks.service;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.List;
import java.util.stream.Stream;

/** Runs a check once. */
final class SingleHealthCheckExecutor {
    private SingleHealthCheckExecutor() {}

    static HealthCheckProbeResult run(ResolvedHealthCheck resolved, ServiceOwningGroupOrTask owner)
            throws InterruptedException {
        ServiceCheck check = resolved.check();
        try {
            return check.type().equals("script")
                    ? script(check, owner)
                    : BlockingCallTimeout.run(check.timeout(), () -> overNetwork(resolved));
        } catch (IOException | RuntimeException e) {
            String target = check.type().equals("script")
                    ? check.command()
                    : resolved.endpoint().toString();
            return HealthCheckProbeResult.of(
                    ServiceHealth.CRITICAL, target + ": " + requireNonNullElse(e.getMessage(), e.toString()));
        }
    }

    private static HealthCheckProbeResult overNetwork(ResolvedHealthCheck resolved)
            throws IOException, InterruptedException {
        if (resolved.check().type().equals("grpc")) {
            return GrpcCheckProbe.run(resolved.check(), resolved.endpoint());
        }
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(
                    resolved.endpoint().host(), resolved.endpoint().port()));
            return resolved.check().type().equals("tcp")
                    ? HealthCheckProbeResult.of(ServiceHealth.PASSING, "tcp ok")
                    : HttpCheckProbe.run(resolved.check(), resolved.endpoint(), socket);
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
