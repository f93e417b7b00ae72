package dev.steppe.cli.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.cli.view.JobDiffPrinter;
import dev.steppe.cli.view.PlacementFailurePrinter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "plan",
        description =
                "Show what running a job would change. Exits with 1 if allocations would change, and 255 on an error.",
        exitCodeOnExecutionException = ExitCode.PLAN_FAILED)
final class JobPlanCommand extends ApiCommand {
    private static final List<String> CHANGES = List.of("Place", "Stop", "Migrate", "DestructiveUpdate", "Canary");

    @Parameters(paramLabel = "FILE", description = JobFileOptions.FILE_HELP)
    private Path file = Path.of("-");

    @Mixin
    private JobFileOptions source = new JobFileOptions();

    @Option(names = "-diff", description = "With =false, leave out the differences.")
    private @Nullable Boolean diff;

    @Option(names = "-policy-override", description = "Ask to override soft policies.")
    private boolean policyOverride;

    @Override
    protected int run(CommandContext context) throws IOException {
        JobFileOptions.LoadedJob loaded = source.load(context.terminal(), file);
        if (loaded.id().isEmpty()) {
            throw new CommandFailedException("the job has no ID");
        }
        JsonNode plan = context.client()
                .put(
                        loaded.route("job/{}/plan", loaded.id()),
                        loaded.request()
                                .put("Diff", requireNonNullElse(diff, true))
                                .put("PolicyOverride", policyOverride));
        context.show(plan, () -> describe(context.printer(), plan));
        context.warn(JsonTableRows.text(plan, "Warnings"));
        boolean changes = plan.at("/Annotations/DesiredTGUpdates")
                .valueStream()
                .anyMatch(group ->
                        CHANGES.stream().anyMatch(kind -> group.path(kind).asInt(0) > 0));
        return changes ? ExitCode.PLAN_HAS_CHANGES : ExitCode.OK;
    }

    private static void describe(TerminalPrinter printer, JsonNode plan) {
        if (plan.path("Diff").isObject()) {
            new JobDiffPrinter(printer).job(plan.get("Diff"));
        }
        printer.heading("Scheduler dry run");
        if (!PlacementFailurePrinter.explain(printer, plan)) {
            printer.line(TextColour.GREEN, "Everything can be placed.");
        }
        String launch = TimeFormatter.exact(plan.path("NextPeriodicLaunch"));
        if (!launch.isEmpty()) {
            printer.line("The next launch would be at " + launch);
        }
        printer.section(
                "Allocations that would be evicted",
                new TextTable()
                        .add("ID", it -> printer.id(it.path("ID")))
                        .add("Job ID", "JobID")
                        .add("Task Group", "TaskGroup"),
                JsonTableRows.of(plan.at("/Annotations/PreemptedAllocs")));
        long index = plan.path("JobModifyIndex").asLong(0);
        printer.line("\nJob Modify Index: " + index);
        printer.line("To submit only if nobody changes the job meanwhile, add -check-index " + index + " to job run.");
    }
}
