package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.allocation.ExecOptions;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** An action is an exec session whose command the job gives, so the servers ask for the same rights as for any other. */
@Command(name = "action", description = "Run one of a job's actions inside its task, and exit as it does.")
final class JobActionCommand extends ApiCommand {
    @Parameters(paramLabel = "ACTION", description = "The action's name, as job status lists it.")
    private String name = "";

    @Option(names = "-job", required = true, paramLabel = "<job>", description = "A job's ID, or the start of it.")
    private String jobId = "";

    @Option(names = "-group", paramLabel = "<name>", description = "The group, if several have the action.")
    private @Nullable String group;

    @Option(names = "-task", paramLabel = "<name>", description = "The task, if several have the action.")
    private @Nullable String task;

    @Option(
            names = "-alloc",
            paramLabel = "<id>",
            description = "The allocation. Default: the group's newest running one.")
    private @Nullable String allocationId;

    @Mixin
    private ExecOptions exec = new ExecOptions();

    /** Each action of the job, with the names of its group and task. */
    static List<JsonNode> actionsOf(JsonNode job) {
        List<JsonNode> actions = new ArrayList<>();
        for (JsonNode group : job.path("TaskGroups")) {
            for (JsonNode task : group.path("Tasks")) {
                for (JsonNode action : task.path("Actions")) {
                    actions.add(Json.object()
                            .put("Group", text(group, "Name"))
                            .put("Task", text(task, "Name"))
                            .setAll(action.asObject()));
                }
            }
        }
        return actions;
    }

    @Override
    protected int run(CommandContext context) throws IOException {
        JsonNode job = context.resolver().job(jobId);
        JsonNode allocation = allocationId == null
                ? newestRunning(context, job, text(actionIn(job, group), "Group"))
                : context.resolver().allocation(allocationId);
        if (!text(allocation, "JobID").equals(text(job, "ID"))
                || !text(allocation, "Namespace").equals(text(job, "Namespace"))
                || (group != null && !group.equals(text(allocation, "TaskGroup")))) {
            throw new CommandFailedException(
                    "the allocation belongs to another job or group: " + text(allocation, "Name"));
        }
        // During a rollout, the allocation's version of the action is the one that suits its task.
        JsonNode action = actionIn(allocation.path("Job"), text(allocation, "TaskGroup"));
        List<String> words = Stream.concat(
                        Stream.of(action.path("Command")), action.path("Args").valueStream())
                .map(JsonNode::asString)
                .toList();
        return exec.run(context, allocation, text(action, "Task"), words);
    }

    private JsonNode actionIn(JsonNode job, @Nullable String ofGroup) {
        List<JsonNode> offered = actionsOf(job).stream()
                .filter(it -> (ofGroup == null || ofGroup.equals(text(it, "Group")))
                        && (task == null || task.equals(text(it, "Task"))))
                .toList();
        List<JsonNode> named =
                offered.stream().filter(it -> text(it, "Name").equals(name)).toList();
        if (named.isEmpty()) {
            throw new CommandFailedException("version %s of the job has no action %s%s%s"
                    .formatted(
                            job.path("Version"),
                            Problems.quote(name),
                            group == null && task == null ? "" : " there",
                            Spelling.didYouMean(
                                    name,
                                    offered.stream().map(it -> text(it, "Name")).toList())));
        }
        if (named.size() > 1) {
            throw new CommandFailedException("several tasks have the action; choose one: "
                    + named.stream()
                            .map(it -> "-group " + text(it, "Group") + " -task " + text(it, "Task"))
                            .collect(Collectors.joining(", ")));
        }
        return named.getFirst();
    }

    private static JsonNode newestRunning(CommandContext context, JsonNode job, String ofGroup) {
        JsonNode newest =
                JsonTableRows.newestFirst(context.client().get(ApiPath.to("job/{}/allocations", job))).stream()
                        .filter(it -> text(it, "TaskGroup").equals(ofGroup)
                                && text(it, "ClientStatus").equals("running")
                                && text(it, "DesiredStatus").equals("run"))
                        .findFirst()
                        .orElseThrow(() -> new CommandFailedException(
                                "the group " + Problems.quote(ofGroup) + " has no running allocation"));
        return context.client().get(ApiPath.to("allocation/{}", newest));
    }
}
