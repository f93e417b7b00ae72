package dev.steppe.cli.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.progress.BatchJobMonitor;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "run", description = "Submit jobs, and follow their rollouts.")
final class JobRunCommand extends ApiCommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description = "A job in HCL or JSON, a directory of them, or - for standard input.")
    private List<Path> files = new ArrayList<>();

    @Mixin
    private JobFileOptions source = new JobFileOptions();

    @Mixin
    private DetachOption detachOption = new DetachOption();

    @Option(names = "-wait", description = "For a batch job: print its logs, and exit as it does.")
    private boolean wait;

    @Option(
            names = "-check-index",
            paramLabel = "<index>",
            description = "Submit only if the job's modify index is this; 0 means that it must be new.")
    private @Nullable Long checkIndex;

    @Option(names = "-preserve-counts", description = "Keep the counts that the groups have now.")
    private boolean preserveCounts;

    @Option(
            names = "-eval-priority",
            paramLabel = "<priority>",
            description = "The evaluation's priority. Default: the job's.")
    private int evalPriority;

    @Option(names = "-policy-override", description = "Ask to override soft policies.")
    private boolean policyOverride;

    @Option(names = "-output", description = "Print the job as JSON, and submit nothing.")
    private boolean output;

    @Override
    protected int run(CommandContext context) throws IOException {
        List<JobFileOptions.LoadedJob> jobs = source.loadAll(context.terminal(), files);
        if (jobs.size() > 1) {
            if (checkIndex != null) {
                throw new CommandFailedException("-check-index is for one job, but there are " + jobs.size());
            }
            jobs = JobSubmissionOrder.of(jobs, context.client());
        }
        if (output) {
            jobs.forEach(job -> context.printJson(job.request()));
            return ExitCode.OK;
        }
        if (wait && (detachOption.detaches() || !jobs.stream().allMatch(JobRunCommand::endsByItself))) {
            throw new CommandFailedException(
                    "-wait is for a batch or sysbatch job that is neither periodic nor parameterized, and not for -detach");
        }
        // All are submitted before any is followed: the cluster keeps their order even if this command is interrupted.
        List<JsonNode> replies = jobs.stream().map(job -> submit(context, job)).toList();
        for (int at = 0; at < jobs.size(); at++) {
            int code = follow(context, jobs.get(at), replies.get(at));
            if (code != ExitCode.OK) {
                jobs.stream()
                        .skip(at + 1L)
                        .forEach(job -> context.printer()
                                .line("Job %s stays submitted, and is not followed"
                                        .formatted(Problems.quote(job.id()))));
                return code;
            }
        }
        return ExitCode.OK;
    }

    private static boolean endsByItself(JobFileOptions.LoadedJob job) {
        return job.field("Type").asString("").endsWith("batch")
                && !job.field("Periodic").isObject()
                && !job.field("ParameterizedJob").isObject();
    }

    private JsonNode submit(CommandContext context, JobFileOptions.LoadedJob loaded) {
        ObjectNode request = loaded.request();
        request.put("PreserveCounts", preserveCounts)
                .put("PolicyOverride", policyOverride)
                .put("EvalPriority", evalPriority)
                .put("EnforceIndex", checkIndex != null)
                .put("JobModifyIndex", requireNonNullElse(checkIndex, 0L));
        if (!loaded.submission().isEmpty()) {
            request.set("Submission", loaded.submission());
        }
        JsonNode reply = context.client().put(loaded.route("jobs"), request);
        context.printer().step(TextColour.PLAIN, "Registered job " + Problems.quote(loaded.id()));
        return reply;
    }

    private int follow(CommandContext context, JobFileOptions.LoadedJob loaded, JsonNode reply) {
        ApiPath route = loaded.route("job/{}", loaded.id());
        CommandContext regional = context.inRegion(
                route.query().getOrDefault("region", context.client().region()));
        return wait
                ? new BatchJobMonitor(regional).follow(reply, route, loaded.field("Multiregion"))
                : detachOption.followRelease(regional, reply, route, loaded.field("Multiregion"));
    }

    @Override
    protected boolean reservesStdoutForTasks() {
        return wait;
    }
}
