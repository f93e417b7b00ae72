package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.logs.TaskLogStream;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.model.Problems;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Streams the logs of a batch job until the job ends, and returns the exit code of its failed task, if any. */
public final class BatchJobMonitor {
    private static final int MAX_STREAMS = 64;
    private static final int HIGHEST_EXIT_CODE = 255;

    private final CommandContext context;
    private final TerminalPrinter printer;
    private final TaskEventPrinter eventPrinter;
    private final Map<String, List<TaskLogFollower>> followers = new HashMap<>();
    private final Set<String> streaming = new HashSet<>();

    public BatchJobMonitor(CommandContext context) {
        this.context = context;
        this.printer = context.printer();
        this.eventPrinter = new TaskEventPrinter(printer);
    }

    /** Takes the reply that started the job, and the route to the job. */
    public int follow(JsonNode reply, ApiPath route) {
        if (reply.path("Waiting").asBoolean(false)) {
            new DetachOption().printResponse(context, reply);
            return awaitStartAndEnd(route, reply.path("Index").asLong(0));
        }
        if (new DetachOption().followEvaluation(context, reply) == ExitCode.FAILED) {
            return ExitCode.FAILED;
        }
        return awaitEnd(route, reply.path("EvalCreateIndex").asLong(0));
    }

    /**
     * The same for a job that may be for several regions. They are shown in turn, and the first failure gives the code.
     */
    public int follow(JsonNode reply, ApiPath route, JsonNode multiregion) {
        List<String> regions = MultiregionRolloutMonitor.regionsOf(multiregion);
        if (regions.isEmpty()) {
            return follow(reply, route);
        }
        new DetachOption().printResponse(context, reply);
        int outcome = ExitCode.OK;
        for (String region : regions) {
            printer.step(TextColour.BOLD, "Region " + Problems.quote(region));
            int code = new BatchJobMonitor(context.inRegion(region)).awaitEnd(route.with("region", region), 0);
            outcome = outcome == ExitCode.OK ? code : outcome;
        }
        return outcome;
    }

    private int awaitStartAndEnd(ApiPath route, long since) {
        JsonNode job = new BlockingQueryWatcher(context.client(), route).next();
        return new JobWaitMonitor(new ChangedJobReference(context, text(job, "ID"), text(job, "Namespace"), since))
                .follow(_ -> awaitEnd(route, since));
    }

    /** @param since the index of the command's write; an older allocation belongs to an earlier run */
    private int awaitEnd(ApiPath route, long since) {
        JsonNode job = new BlockingQueryWatcher(context.client(), route).next();
        ChangedJobReference monitored =
                new ChangedJobReference(context, text(job, "ID"), text(job, "Namespace"), since);
        if (job.hasNonNull("Waiting") && job.hasNonNull("Multiregion")) {
            return awaitStartAndEnd(route, job.path("JobModifyIndex").asLong(0));
        }
        if (text(job, "Type").equals("sysbatch")) {
            monitored.awaitEvaluations();
        }
        BlockingQueryWatcher allocations =
                new BlockingQueryWatcher(context.client(), ApiPath.to("job/{}/allocations", job));
        while (!text(job, "Status").equals("dead")) {
            JsonNode all = allocations.next();
            if (all.isEmpty() && text(job, "Type").equals("sysbatch")) {
                return monitored.reportFailure(ExitCode.NOT_PLACED, "has no node that can take it");
            }
            followLogs(job, currentAllocations(job, all));
            job = new BlockingQueryWatcher(context.client(), route).next();
        }
        List<JsonNode> last = currentAllocations(
                job, new BlockingQueryWatcher(context.client(), ApiPath.to("job/{}/allocations", job)).next());
        followLogs(job, last);
        followers.values().forEach(pair -> pair.forEach(TaskLogFollower::taskEnded));
        followers.values().forEach(pair -> pair.forEach(TaskLogFollower::await));
        if (!last.isEmpty() && last.getFirst().path("CreateIndex").asLong() < since) {
            context.warn(
                    "The job is unchanged, so this was its earlier run. To run it again, stop it with -purge first.");
        }
        return reportOutcome(job, finalAttempts(job, last));
    }

    /** The allocations of the newest version that has any, newest first. */
    private static List<JsonNode> currentAllocations(JsonNode job, JsonNode allocations) {
        long newest = allocations
                .valueStream()
                .mapToLong(it -> it.path("JobVersion").asLong(0))
                .max()
                .orElse(0);
        long version = text(job, "Status").equals("dead")
                ? newest
                : job.path("Version").asLong(0);
        return JsonTableRows.newestFirst(allocations).stream()
                .filter(it -> it.path("JobVersion").asLong(0) == version)
                .toList();
    }

    private void followLogs(JsonNode job, List<JsonNode> allocations) {
        for (JsonNode allocation : allocations.reversed()) {
            eventPrinter.printNewEvents(allocation);
            for (JsonNode task : JsonTableRows.named(allocation.path("TaskStates"))) {
                if (!TimeFormatter.exact(task.path("StartedAt")).isEmpty()) {
                    followTaskLogs(job, allocation, task);
                }
            }
        }
    }

    /** A task beyond the number that can be followed at once has its logs copied when it ends. */
    private void followTaskLogs(JsonNode job, JsonNode allocation, JsonNode task) {
        String name = text(task, "Name");
        String key = text(allocation, "ID") + "/" + name;
        boolean ended = text(task, "State").equals("dead");
        if (!followers.containsKey(key) && (ended || streaming.size() < MAX_STREAMS)) {
            String prefix = runsOneTask(job) ? "" : "[" + printer.id(allocation.path("ID")) + " " + name + "] ";
            List<TaskLogFollower> pair = TaskLogStream.STREAMS.stream()
                    .map(it -> new TaskLogFollower(
                                    context, new TaskLogStream(context.client(), allocation, name, it), prefix, !ended)
                            .start())
                    .toList();
            followers.put(key, pair);
            if (ended) {
                pair.forEach(TaskLogFollower::await);
            } else {
                streaming.add(key);
            }
        }
        if (ended && streaming.remove(key)) {
            followers.getOrDefault(key, List.of()).forEach(TaskLogFollower::taskEnded);
        }
    }

    private static boolean runsOneTask(JsonNode job) {
        int tasks = job.path("TaskGroups")
                .valueStream()
                .mapToInt(group ->
                        group.path("Count").asInt(1) * group.path("Tasks").size())
                .sum();
        return tasks == 1 && text(job, "Type").equals("batch");
    }

    /** The newest allocation of each slot. A failed allocation does not count if it was rescheduled. */
    private static List<JsonNode> finalAttempts(JsonNode job, List<JsonNode> newestFirst) {
        boolean perNode = text(job, "Type").equals("sysbatch");
        Set<String> seen = new HashSet<>();
        return newestFirst.stream()
                .filter(it -> seen.add(text(it, "Name") + (perNode ? text(it, "NodeID") : "")))
                .toList();
    }

    private int reportOutcome(JsonNode job, List<JsonNode> attempts) {
        String name = "Job " + Problems.quote(text(job, "ID"));
        List<JsonNode> failed = attempts.stream()
                .filter(it -> !text(it, "ClientStatus").equals("complete"))
                .toList();
        if (job.path("Stop").asBoolean(false) || attempts.isEmpty()) {
            printer.step(TextColour.RED, name + (attempts.isEmpty() ? " ran nothing" : " was stopped"));
            return ExitCode.FAILED;
        }
        if (failed.isEmpty()) {
            printer.step(TextColour.GREEN, name + " is complete");
            return ExitCode.OK;
        }
        printer.step(
                TextColour.RED, "%s failed in %d of %d allocations".formatted(name, failed.size(), attempts.size()));
        new FailedTaskPrinter(context, false).print(failed);
        return exitCodeOf(failed.getFirst());
    }

    private static int exitCodeOf(JsonNode allocation) {
        return allocation
                .path("TaskStates")
                .valueStream()
                .filter(task -> task.path("Failed").asBoolean(false))
                .flatMap(task -> JsonTableRows.of(task.path("Events")).reversed().stream())
                .filter(event -> text(event, "Type").equals("Terminated"))
                .map(event -> event.path("ExitCode").asInt(0))
                .findFirst()
                .filter(code -> code > 0 && code <= HIGHEST_EXIT_CODE)
                .orElse(ExitCode.FAILED);
    }
}
