package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Durations;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Waits until a job is healthy or has stopped, on Steppe or on Nomad. It needs no write's response, so it can take over
 * from a command that was interrupted. Each method prints why it returns false.
 */
public final class JobStateMonitor {
    private final JsonNode spec;
    private final ChangedJobReference job;
    private String lastPrinted = "";

    /** @param spec the job as the cluster has it now */
    public JobStateMonitor(CommandContext context, JsonNode spec) {
        this.spec = spec;
        this.job = new ChangedJobReference(
                context,
                text(spec, "ID"),
                text(spec, "Namespace"),
                spec.path("JobModifyIndex").asLong(0));
    }

    public boolean awaitStopped() {
        job.awaitEvaluations();
        return new AllocationStopMonitor(job).await(spec, _ -> true) == ExitCode.OK;
    }

    /** Gives up at the first unhealthy allocation, where a deployment would go on until its progress deadline. */
    public boolean awaitHealthy(Duration timeout) {
        long started = System.nanoTime();
        AllocationHealthMonitor allocations =
                new AllocationHealthMonitor(job, new ExpectedJobOutcome.Release(), Set.of());
        for (Supplier<OptionalInt> stage :
                List.<Supplier<OptionalInt>>of(this::deployments, allocations::poll, this::services)) {
            OptionalInt outcome = stage.get();
            while (outcome.isEmpty()) {
                if (System.nanoTime() - started > timeout.toNanos()) {
                    return fail("is not healthy after " + Durations.format(timeout)) == ExitCode.OK;
                }
                BlockingQueryWatcher.pause(Duration.ofMillis(250));
                outcome = stage.get();
            }
            if (outcome.getAsInt() != ExitCode.OK) {
                return false;
            }
        }
        return true;
    }

    private OptionalInt deployments() {
        if (job.isBeingEvaluated()) {
            return OptionalInt.empty();
        }
        OptionalInt outcome = OptionalInt.of(ExitCode.OK);
        for (JsonNode deployment : job.watch("/deployments").next()) {
            String status = text(deployment, "Status");
            if (deployment.path("CreateIndex").asLong(0) < job.since() || status.matches("successful|cancelled")) {
                continue;
            }
            if (status.equals("failed") || total(deployment, "UnhealthyAllocs") > 0) {
                return OptionalInt.of(fail("has unhealthy allocations"));
            }
            outcome = waiting("%d of %d allocations are healthy"
                    .formatted(total(deployment, "HealthyAllocs"), total(deployment, "DesiredTotal")));
        }
        return outcome;
    }

    /** A group's health may ignore its checks, but its clients do not. Nomad's list tells no health. */
    private OptionalInt services() {
        List<JsonNode> instances = JsonTableRows.of(job.watch("/services").next());
        Set<String> served = instances.stream()
                .filter(it -> !text(it, "Health").matches("critical|pending"))
                .map(it -> text(it, "ServiceName"))
                .collect(Collectors.toSet());
        return instances.stream()
                .map(it -> text(it, "ServiceName"))
                .filter(name -> !served.contains(name))
                .findFirst()
                .map(name -> waiting("No instance of the service " + name + " passes its checks yet"))
                .orElse(OptionalInt.of(ExitCode.OK));
    }

    private OptionalInt waiting(String progress) {
        if (!progress.equals(lastPrinted)) {
            job.context().printer().step(TextColour.PLAIN, progress);
            lastPrinted = progress;
        }
        return OptionalInt.empty();
    }

    private int fail(String why) {
        new FailedTaskPrinter(job.context(), true)
                .print(job.watch("/allocations")
                        .next()
                        .valueStream()
                        .filter(it -> it.path("CreateIndex").asLong(0) > job.since()
                                && !it.at("/DeploymentStatus/Healthy").asBoolean(false))
                        .toList());
        return job.report(ExitCode.FAILED, why);
    }

    private static int total(JsonNode deployment, String field) {
        return deployment
                .path("TaskGroups")
                .valueStream()
                .mapToInt(group -> group.path(field).asInt(0))
                .sum();
    }
}
