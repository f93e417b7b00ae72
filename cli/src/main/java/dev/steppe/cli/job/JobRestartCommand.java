package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Nothing is stored in the cluster, so interrupting the command leaves the remaining allocations as they are. */
@Command(name = "restart", description = "Restart a job's allocations in batches, each once the one before is healthy.")
final class JobRestartCommand extends ApiCommand {
    private static final String ASK = "ask";

    enum OnError {
        ASK,
        FAIL
    }

    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-group", paramLabel = "<name>", description = "Restart only this group. Repeatable.")
    private List<String> groups = new ArrayList<>();

    @Option(
            names = "-task",
            paramLabel = "<name>",
            description = "Restart only this task. Repeatable. Default: all that run.")
    private List<String> tasks = new ArrayList<>();

    @Option(names = "-all-tasks", description = "Also run again the tasks that have finished.")
    private boolean allTasks;

    @Option(names = "-reschedule", description = "Have the allocations replaced, rather than restart them in place.")
    private boolean reschedule;

    @Option(names = "-no-shutdown-delay", description = "With -reschedule, skip the shutdown delays.")
    private boolean noShutdownDelay;

    @Option(
            names = "-batch-size",
            paramLabel = "<size>",
            description = "How many at once, as a number or a percentage. Default: 1.")
    private String batchSize = "1";

    @Option(
            names = "-batch-wait",
            paramLabel = "<duration>",
            description = "How long to wait after a healthy batch, or ask.")
    private String batchWait = "0s";

    @Option(names = "-on-error", paramLabel = "<action>", description = "ask, the default, or fail.")
    private OnError onError = OnError.ASK;

    @Option(names = "-yes", description = "Ask nothing, and pass over an allocation that cannot be reached.")
    private boolean yes;

    @Override
    protected int run(CommandContext context) throws IOException {
        validate();
        if (noShutdownDelay && !reschedule) {
            context.warn("-no-shutdown-delay has no effect without -reschedule");
        }
        JsonNode job = context.resolver().job(id);
        if (!text(job, "ID").equals(id) && !yes) {
            context.confirm("Restart the job " + Problems.quote(text(job, "ID")) + "?");
        }
        List<JsonNode> targets = targets(context, job);
        int number = Integer.parseInt(batchSize.replace("%", ""));
        int size = batchSize.endsWith("%") ? Math.ceilDiv(targets.size() * number, 100) : number;
        ObjectNode result = Json.object();
        ArrayNode restarted = result.putArray("Restarted");
        for (int from = 0; from < targets.size(); from += size) {
            if (from > 0) {
                pauseBetweenBatches(context);
            }
            if (!restartBatch(
                    context.withoutJson(), targets.subList(from, Math.min(targets.size(), from + size)), restarted)) {
                break;
            }
        }
        context.showDone(
                result.put("Total", targets.size()),
                "Restarted %d of %d allocations".formatted(restarted.size(), targets.size()));
        return restarted.size() == targets.size() ? ExitCode.OK : ExitCode.FAILED;
    }

    private void validate() {
        if (!tasks.isEmpty() && (allTasks || reschedule)) {
            throw new CommandFailedException("-task does not go with -all-tasks or -reschedule");
        }
        if (!batchSize.matches("[1-9]\\d{0,5}|([1-9]\\d?|100)%")) {
            throw new CommandFailedException("-batch-size takes a number such as 2, or a percentage such as 25%");
        }
        if (!batchWait.equals(ASK)
                && Durations.parse(batchWait).filter(it -> !it.isNegative()).isEmpty()) {
            throw new CommandFailedException("-batch-wait takes a duration such as 30s, or ask");
        }
    }

    private List<JsonNode> targets(CommandContext context, JsonNode job) {
        Map<String, List<String>> tasksByGroup = new LinkedHashMap<>();
        job.path("TaskGroups")
                .forEach(group -> tasksByGroup.put(
                        text(group, "Name"),
                        group.path("Tasks")
                                .valueStream()
                                .map(it -> text(it, "Name"))
                                .toList()));
        requireKnown("group", groups, tasksByGroup.keySet());
        tasksByGroup.keySet().removeIf(group -> !groups.isEmpty() && !groups.contains(group));
        requireKnown(
                "task",
                tasks,
                tasksByGroup.values().stream().flatMap(List::stream).toList());
        tasksByGroup.values().removeIf(names -> !tasks.isEmpty() && Collections.disjoint(names, tasks));
        return context.client()
                .get(ApiPath.to("job/{}/allocations", job))
                .valueStream()
                .filter(it -> isRunning(it) && tasksByGroup.containsKey(text(it, "TaskGroup")))
                .sorted(Comparator.comparing(it -> text(it, "Name")))
                .toList();
    }

    private static void requireKnown(String kind, List<String> given, Collection<String> known) {
        for (String name : given) {
            if (!known.contains(name)) {
                throw new CommandFailedException("there is no " + kind + " " + Problems.quote(name) + " to restart"
                        + Spelling.didYouMean(name, known));
            }
        }
    }

    private static boolean isRunning(JsonNode allocation) {
        return text(allocation, "DesiredStatus").equals("run")
                && text(allocation, "ClientStatus").equals("running");
    }

    /** Returns whether to go on. Not even -yes goes past an unhealthy batch: the next would take down what still serves. */
    private boolean restartBatch(CommandContext context, List<JsonNode> batch, ArrayNode restarted) throws IOException {
        Map<String, IntSupplier> monitors = new LinkedHashMap<>();
        for (JsonNode target : batch) {
            try {
                monitors.put(text(target, "ID"), restart(context, target));
            } catch (CommandFailedException e) {
                context.warn(text(target, "Name") + " was not restarted: " + e.getMessage());
            }
        }
        boolean healthy = true;
        for (Map.Entry<String, IntSupplier> monitor : monitors.entrySet()) {
            if (monitor.getValue().getAsInt() == ExitCode.OK) {
                restarted.add(monitor.getKey());
            } else {
                healthy = false;
            }
        }
        if (healthy && (monitors.size() == batch.size() || (yes && onError == OnError.ASK))) {
            return true;
        }
        if (yes || onError == OnError.FAIL || !context.terminal().interactive()) {
            return false;
        }
        context.confirm("Go on with the remaining allocations?");
        return true;
    }

    /** Starts one restart, and returns what waits for its outcome. */
    private IntSupplier restart(CommandContext context, JsonNode target) {
        ApiClient client = context.client();
        // Read again, because a restart is recognised by its count, which may have risen during earlier batches.
        JsonNode allocation = client.get(ApiPath.to("allocation/{}", target));
        if (!isRunning(allocation)) {
            throw new CommandFailedException("it no longer runs");
        }
        context.printer()
                .step(
                        TextColour.PLAIN,
                        "%s %s (%s)"
                                .formatted(
                                        reschedule ? "Replacing" : "Restarting",
                                        text(allocation, "Name"),
                                        context.printer().id(allocation.path("ID"))));
        if (reschedule) {
            JsonNode reply = client.put(
                    ApiPath.to("allocation/{}/stop", allocation).with("no_shutdown_delay", noShutdownDelay),
                    Json.object());
            return () -> new DetachOption().followReplacement(context, reply, allocation);
        }
        List<String> running = JsonTableRows.named(allocation.path("TaskStates")).stream()
                .filter(it -> text(it, "State").equals("running"))
                .map(it -> text(it, "Name"))
                .filter(name -> tasks.isEmpty() || tasks.contains(name))
                .toList();
        if (running.isEmpty() && !allTasks) {
            throw new CommandFailedException("none of the tasks to restart is running");
        }
        for (String task : tasks.isEmpty() ? List.of("") : running) {
            client.put(
                    ApiPath.to("client/allocation/{}/restart", allocation),
                    Json.object().put("TaskName", task).put("AllTasks", allTasks));
        }
        return () -> new DetachOption().followRestart(context, allocation, running);
    }

    private void pauseBetweenBatches(CommandContext context) throws IOException {
        if (!batchWait.equals(ASK)) {
            BlockingQueryWatcher.pause(Durations.parse(batchWait).orElseThrow());
        } else if (!yes) {
            context.confirm("Restart the next batch?");
        }
    }
}
