package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/**
 * The {@code -detach} option of every command that changes what runs, and the entry point to the monitors that follow a
 * change without it.
 *
 * <p>Most methods take the write's response, follow its evaluation, and then hand over to the monitor for that kind of
 * change. They block the calling thread and return the exit code. Unless the user detached, the code is 0 only if the
 * change took effect. Monitors only read, so interrupting one leaves the change as it is.
 */
public final class DetachOption {
    @Option(names = "-detach", description = "Exit once the change is accepted, rather than follow it.")
    private boolean detach;

    public boolean detaches() {
        return detach;
    }

    /** Follows the rollout of a job's new version. */
    public int followRelease(CommandContext context, JsonNode reply) {
        return followRollout(context, reply, new ExpectedJobOutcome.Release());
    }

    /** The same for a job that may be for several regions. */
    public int followRelease(CommandContext context, JsonNode reply, ApiPath route, JsonNode multiregion) {
        List<String> regions = MultiregionRolloutMonitor.regionsOf(multiregion);
        if (regions.isEmpty()) {
            return followRelease(context, reply);
        }
        return printResponse(context, reply)
                ? new MultiregionRolloutMonitor(context, route, regions).followRelease(reply)
                : ExitCode.OK;
    }

    /** Follows the rollback that failing a deployment started. */
    public int followRollback(CommandContext context, JsonNode reply) {
        // The evaluation may still name the deployment that failed.
        return afterEvaluation(
                context,
                reply,
                _ -> true,
                it -> new JobRolloutMonitor(it.job(), new ExpectedJobOutcome.Release(), false).follow(""));
    }

    public int followScale(CommandContext context, JsonNode reply, String group, int from, int to) {
        return followRollout(context, reply, new ExpectedJobOutcome.Count(group, from, to));
    }

    /** Follows one deployment, whatever has become of its job since. */
    public int followDeployment(CommandContext context, JsonNode reply, String id) {
        return afterEvaluation(context, reply, _ -> true, _ -> new DeploymentMonitor(context, id).follow());
    }

    /** Follows no further than the evaluation. */
    public int followEvaluation(CommandContext context, JsonNode reply) {
        return afterEvaluation(context, reply, _ -> false, _ -> ExitCode.OK);
    }

    /** The same, but it fails if something could not be placed. */
    public int followPlacement(CommandContext context, JsonNode reply) {
        return afterEvaluation(context, reply, _ -> true, _ -> ExitCode.OK);
    }

    /** @param job the job as it was before the stop */
    public int followStop(CommandContext context, JsonNode reply, JsonNode job, boolean everyRegion) {
        List<String> regions = MultiregionRolloutMonitor.regionsOf(job.path("Multiregion"));
        if (everyRegion && !regions.isEmpty()) {
            return printResponse(context, reply)
                    ? new MultiregionRolloutMonitor(context, ApiPath.to("job/{}", job), regions).followStop(job)
                    : ExitCode.OK;
        }
        return afterEvaluation(context, reply, _ -> false, it -> new AllocationStopMonitor(it.job()).awaitJob(job));
    }

    /** Follows an allocation until it has ended, and its replacement until that is healthy. */
    public int followReplacement(CommandContext context, JsonNode reply, JsonNode allocation) {
        ExpectedJobOutcome expected = new ExpectedJobOutcome.Replacement(List.of(allocation));
        return afterEvaluation(context, reply, expected::affects, placed -> {
            int code = new AllocationStopMonitor(placed.job())
                    .await(allocation, it -> it.path("ID").equals(allocation.path("ID")));
            return code == ExitCode.OK ? new AllocationHealthMonitor(placed.job(), expected, Set.of()).follow() : code;
        });
    }

    /** @param allocation the allocation as it was before the restart */
    public int followRestart(CommandContext context, JsonNode allocation, List<String> tasks) {
        ChangedJobReference job = ChangedJobReference.of(context, allocation, Long.MAX_VALUE);
        return detach
                ? ExitCode.OK
                : new AllocationHealthMonitor(job, new ExpectedJobOutcome.Restart(allocation, tasks), Set.of())
                        .follow();
    }

    /**
     * Follows the replacements of allocations that have left a node, and returns the worst exit code among their jobs.
     */
    public static int followReplacements(CommandContext context, List<JsonNode> migrated) {
        Map<List<String>, List<JsonNode>> byJob = migrated.stream()
                .collect(Collectors.groupingBy(
                        it -> List.of(text(it, "Namespace"), text(it, "JobID")),
                        LinkedHashMap::new,
                        Collectors.toList()));
        int worst = ExitCode.OK;
        for (List<JsonNode> jobAllocations : byJob.values()) {
            long since = jobAllocations.stream()
                    .mapToLong(it -> it.path("CreateIndex").asLong(0))
                    .max()
                    .orElse(0);
            ChangedJobReference job = ChangedJobReference.of(context, jobAllocations.getFirst(), since);
            worst = Math.max(
                    worst,
                    new AllocationHealthMonitor(job, new ExpectedJobOutcome.Replacement(jobAllocations), Set.of())
                            .follow());
        }
        return worst;
    }

    private int followRollout(CommandContext context, JsonNode reply, ExpectedJobOutcome expected) {
        return afterEvaluation(
                context,
                reply,
                expected::affects,
                it -> new JobRolloutMonitor(it.job(), expected, false).follow(it.deploymentId()));
    }

    /** @param groups the groups whose placement failures fail this command */
    private int afterEvaluation(
            CommandContext context,
            JsonNode reply,
            Predicate<String> groups,
            ToIntFunction<EvaluationMonitor.Outcome> then) {
        if (!printResponse(context, reply) || text(reply, "EvalID").isEmpty()) {
            return ExitCode.OK;
        }
        ToIntFunction<String> follow = id -> {
            EvaluationMonitor.Outcome outcome = new EvaluationMonitor(context, groups).follow(id);
            return outcome.code() == ExitCode.OK ? then.applyAsInt(outcome) : outcome.code();
        };
        if (!reply.path("Waiting").asBoolean(false)) {
            return follow.applyAsInt(text(reply, "EvalID"));
        }
        JsonNode evaluation =
                new BlockingQueryWatcher(context.client(), ApiPath.of("evaluation/{}", text(reply, "EvalID"))).next();
        return new JobWaitMonitor(ChangedJobReference.of(
                        context, evaluation, reply.path("Index").asLong(0)))
                .follow(ending -> follow.applyAsInt(text(ending, "ID")));
    }

    /** Prints the write's response, and returns whether the command should follow the change. */
    boolean printResponse(CommandContext context, JsonNode reply) {
        context.show(reply, () -> {});
        context.warn(text(reply, "Warnings"));
        if (detach && !text(reply, "EvalID").isEmpty()) {
            context.printer().line("Evaluation ID: " + text(reply, "EvalID"));
        }
        return !detach;
    }
}
