package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Follows a change to a multi-region job in each of its regions, in rollout order. */
record MultiregionRolloutMonitor(CommandContext context, ApiPath route, List<String> regions) {
    static List<String> regionsOf(JsonNode multiregion) {
        return multiregion
                .path("Regions")
                .valueStream()
                .map(it -> text(it, "Name"))
                .toList();
    }

    /** Takes the reply of the region that took the submission. */
    int followRelease(JsonNode reply) {
        // All regions give a new version the same number, which tells whether each has got it.
        boolean newHere = !text(reply, "EvalID").isEmpty()
                && reply.path("EvalCreateIndex").equals(reply.path("JobModifyIndex"));
        long version = newHere
                ? new BlockingQueryWatcher(context.client(), route)
                        .next()
                        .path("Version")
                        .asLong(0)
                : 0;
        List<ChangedJobReference> jobs = new ArrayList<>();
        for (String region : regions) {
            JsonNode spec = new BlockingQueryWatcher(context.client(), route.with("region", region)).next();
            ChangedJobReference job = new ChangedJobReference(
                    context.inRegion(region),
                    text(spec, "ID"),
                    text(spec, "Namespace"),
                    spec.path("JobModifyIndex").asLong(0));
            if (spec.path("Version").asLong(0) < version) {
                return job.report(ExitCode.FAILED, "has not reached region " + Problems.quote(region) + " yet");
            }
            jobs.add(job);
        }

        for (int at = 0; at < jobs.size(); at++) {
            announce(jobs.get(at));
            int code = awaitDependencies(jobs, at);
            code = code == ExitCode.OK ? followRelease(jobs.get(at)) : code;
            if (code != ExitCode.OK) {
                return code;
            }
        }
        for (ChangedJobReference job : jobs) {
            JsonNode deployment = job.watch("/deployment").next();
            if (deployment.path("JobSpecModifyIndex").asLong(0) == job.since()
                    && !text(deployment, "Status").equals("successful")
                    && new DeploymentMonitor(job.context(), text(deployment, "ID")).follow() != ExitCode.OK) {
                return ExitCode.FAILED;
            }
        }
        context.printer().step(TextColour.GREEN, "The job runs as asked in every region");
        return ExitCode.OK;
    }

    /** Goes on after a region that fails, since the job is stopping in the others all the same. */
    int followStop(JsonNode spec) {
        int worst = ExitCode.OK;
        for (String region : regions) {
            ChangedJobReference job =
                    new ChangedJobReference(context.inRegion(region), text(spec, "ID"), text(spec, "Namespace"), 0);
            announce(job);
            try {
                // A plain read fails at once if the region is down, where a watcher would retry for a minute.
                JsonNode _ = job.context().client().get(ApiPath.to("job/{}/evaluations", spec));
                job.awaitEvaluations();
                worst = Math.max(worst, new AllocationStopMonitor(job).awaitJob(spec));
            } catch (ApiRequestException error) {
                worst = job.report(ExitCode.FAILED, "may still run there: " + error.getMessage());
            }
        }
        return worst;
    }

    /** A held version gets its index, by which the rollout is followed, only when its wait ends. */
    private static int awaitDependencies(List<ChangedJobReference> jobs, int at) {
        ChangedJobReference job = jobs.get(at);
        if (job.current()
                .filter(it -> !it.path("DependsOn").isEmpty()
                        && (it.hasNonNull("Waiting")
                                || new JobWaitMonitor(job).ending().isPresent()))
                .isEmpty()) {
            return ExitCode.OK;
        }
        return new JobWaitMonitor(job).follow(ending -> {
            jobs.set(
                    at,
                    new ChangedJobReference(
                            job.context(),
                            job.id(),
                            job.namespace(),
                            ending.path("JobModifyIndex").asLong(0)));
            return ExitCode.OK;
        });
    }

    private int followRelease(ChangedJobReference job) {
        if (job.current()
                .filter(it -> it.path("Periodic").isObject()
                        || it.path("ParameterizedJob").isObject())
                .isPresent()) {
            return ExitCode.OK;
        }
        Optional<JsonNode> newest = JsonTableRows.newestFirst(
                        job.watch("/evaluations").next())
                .stream()
                .filter(it -> Set.of("pending", "complete", "failed").contains(text(it, "Status"))
                        && !it.hasNonNull("WaitUntil"))
                .findFirst();
        ExpectedJobOutcome expected = new ExpectedJobOutcome.Release();
        int code = newest.map(it -> new EvaluationMonitor(job.context(), expected::affects)
                        .follow(text(it, "ID"))
                        .code())
                .orElse(ExitCode.OK);
        return code == ExitCode.OK ? new JobRolloutMonitor(job, expected, true).follow("") : code;
    }

    private void announce(ChangedJobReference job) {
        context.printer()
                .step(
                        TextColour.BOLD,
                        "Region " + Problems.quote(job.context().client().region()));
    }
}
