package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.PaginationOptions;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.cli.view.PlacementFailurePrinter;
import dev.steppe.cli.view.StatusTables;
import dev.steppe.model.json.Json;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "status", description = "List the jobs, or show one with its deployment and allocations.")
final class JobStatusCommand extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private @Nullable String id;

    @Option(names = "-short", description = "Show only the job's own fields.")
    private boolean brief;

    @Option(names = "-evals", description = "Show the evaluations too.")
    private boolean withEvaluations;

    @Option(names = "-all-allocs", description = "Include the allocations of an earlier job with this ID.")
    private boolean allAllocations;

    @Mixin
    private PaginationOptions pagination = new PaginationOptions();

    @Override
    protected int run(CommandContext context) {
        TerminalPrinter printer = context.printer();
        if (id == null) {
            return pagination.list(context, ApiPath.of("jobs"), jobs -> list(context, jobs));
        }
        JsonNode job = context.resolver().job(id);
        ObjectNode status = Json.object().set("Job", job);
        if (!brief) {
            fetchDetails(context.client(), job, status);
        }
        return context.show(status, () -> {
            printer.fields(fields(job), job);
            if (!brief) {
                printAbout(printer, job);
            }
            printDetails(printer, status);
        });
    }

    private static void list(CommandContext context, List<JsonNode> jobs) {
        if (jobs.isEmpty()) {
            context.printer().line("No jobs");
        } else {
            context.printer().table(listing(context.client().namespace().equals("*")), jobs);
        }
    }

    private static TextTable listing(boolean withNamespace) {
        return (withNamespace ? new TextTable().keys("ID", "Namespace") : new TextTable().keys("ID"))
                .add("Type", JobStatusCommand::type)
                .keys("Priority")
                .add("Status", JobStatusCommand::status)
                .add("Submit Date", it -> TimeFormatter.exact(it.path("SubmitTime")));
    }

    private void fetchDetails(ApiClient client, JsonNode job, ObjectNode status) {
        // A server of an older release has no such route.
        client.find(ApiPath.to("steppe/job/{}/health", job)).ifPresent(health -> status.set("Health", health));
        if (job.hasNonNull("Multiregion")) {
            status.set("Regions", MultiregionStatusTable.of(client, job));
        }
        if (job.hasNonNull("Periodic")
                || (job.hasNonNull("ParameterizedJob")
                        && !job.path("Dispatched").asBoolean(false))) {
            ApiPath children =
                    ApiPath.of("jobs").with("namespace", text(job, "Namespace")).with("prefix", text(job, "ID") + "/");
            client.get(children)
                    .valueStream()
                    .filter(child -> text(child, "ParentID").equals(text(job, "ID")))
                    .forEach(status.putArray("Children")::add);
            return;
        }
        status.set("Summary", client.get(ApiPath.to("job/{}/summary", job)));
        status.set("LatestDeployment", client.get(ApiPath.to("job/{}/deployment", job)));
        status.set("Evaluations", client.get(ApiPath.to("job/{}/evaluations", job)));
        status.set(
                "Allocations", client.get(ApiPath.to("job/{}/allocations", job).with("all", allAllocations)));
    }

    private static TextTable fields(JsonNode job) {
        return new TextTable()
                .keys("ID", "Name", "Namespace")
                .add("Type", JobStatusCommand::type)
                .keys("Priority", "Datacenters")
                .add("Node Pool", "NodePool")
                .add("Status", JobStatusCommand::status)
                .add("Description", "StatusDescription")
                .keys("Version")
                .add("Modify Index", "JobModifyIndex")
                .add("Submit Date", it -> TimeFormatter.exact(it.path("SubmitTime")))
                .add("Schedule", job.at("/Periodic/Specs").isEmpty() ? "Periodic/Spec" : "Periodic/Specs");
    }

    private static void printAbout(TerminalPrinter printer, JsonNode job) {
        String description = job.at("/UI/Description").asString("").strip();
        if (!description.isEmpty()) {
            printer.heading("About");
            printer.line(description);
        }
        printer.section("Links", new TextTable().keys("Label", "URL"), JsonTableRows.of(job.at("/UI/Links")));
        printer.section(
                "Actions", new TextTable().keys("Name", "Group", "Task", "Command"), JobActionCommand.actionsOf(job));
    }

    private void printDetails(TerminalPrinter printer, JsonNode status) {
        if (status.has("Health")) {
            printer.heading("Health: " + text(status.path("Health"), "Condition"));
            status.at("/Health/Problems").forEach(problem -> printer.line(text(problem, "Text")));
        }
        printer.section("Regions", MultiregionStatusTable.table(), JsonTableRows.of(status.path("Regions")));
        printer.section("Launched Jobs", listing(false), JsonTableRows.newestFirst(status.path("Children")));
        printer.section(
                "Summary",
                new TextTable()
                        .add("Task Group", "Name")
                        .keys("Queued", "Starting", "Running", "Failed", "Complete", "Lost", "Unknown"),
                JsonTableRows.named(status.at("/Summary/Summary")));
        List<JsonNode> evaluations = JsonTableRows.newestFirst(status.path("Evaluations"));
        if (withEvaluations || printer.verbose()) {
            printer.section("Evaluations", StatusTables.evaluations(printer), evaluations);
        }
        if (evaluations.stream().anyMatch(it -> text(it, "Status").equals("blocked"))) {
            evaluations.stream()
                    .filter(it -> !it.path("FailedTGAllocs").isEmpty())
                    .findFirst()
                    .ifPresent(it -> {
                        printer.heading("Placement Failure");
                        PlacementFailurePrinter.explain(printer, it);
                    });
        }
        if (status.hasNonNull("LatestDeployment")) {
            printer.heading("Latest Deployment");
            StatusTables.deployment(printer, status.get("LatestDeployment"));
        }
        printer.section(
                "Allocations",
                StatusTables.allocations(printer),
                JsonTableRows.newestFirst(status.path("Allocations")));
    }

    /** A list gives these two as flags, and a job as blocks. */
    private static String type(JsonNode job) {
        Predicate<String> has = key -> job.path(key).isObject() || job.path(key).asBoolean(false);
        boolean parameterized =
                has.test("ParameterizedJob") && text(job, "ParentID").isEmpty();
        return text(job, "Type") + (has.test("Periodic") ? "/periodic" : "") + (parameterized ? "/parameterized" : "");
    }

    static String status(JsonNode job) {
        return text(job, "Status") + (job.path("Stop").asBoolean(false) ? " (stopped)" : "");
    }
}
