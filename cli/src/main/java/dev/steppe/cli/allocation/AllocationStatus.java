package dev.steppe.cli.allocation;

import static dev.steppe.cli.terminal.Rows.text;

import dev.steppe.cli.client.Refused;
import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Paging;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Printer;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Table;
import dev.steppe.cli.view.Views;
import dev.steppe.model.Problems;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "status", description = "Show an allocation with its tasks and their events, or list all.")
final class AllocationStatus extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private @Nullable String id;

    @Option(names = "-short", description = "Show only each task's last event.")
    private boolean brief;

    @Mixin
    private Paging paging = new Paging();

    @Override
    protected int run(Session session) {
        Printer say = session.say();
        if (id == null) {
            return paging.list(session, Route.of("allocations"), all -> say.table(Views.allocations(say), all));
        }
        JsonNode allocation = session.find().allocation(id);
        return session.show(allocation, () -> {
            say.fields(fields(say), allocation);
            say.section(
                    "Ports",
                    new Table()
                            .keys("Label")
                            .add("Address", it -> text(it, "HostIP") + ":" + text(it, "Value"))
                            .keys("To"),
                    Rows.of(allocation.at("/AllocatedResources/Shared/Ports")));
            checks(session, allocation);
            Rows.named(allocation.path("TaskStates")).forEach(task -> task(say, allocation, task));
            if (say.verbose()) {
                say.section(
                        "Placement Scores",
                        new Table()
                                .add("Node", "NodeID")
                                .add("Score", "NormScore")
                                .add("Parts", it -> it.path("Scores").toString()),
                        Rows.of(allocation.at("/Metrics/ScoreMetaData")));
            }
        });
    }

    private static Table fields(Printer say) {
        return new Table()
                .keys("ID", "Name", "Namespace")
                .add("Job ID", "JobID")
                .add("Job Version", "Job/Version")
                .add("Node", it -> text(it, "NodeName") + " (" + say.id(it.path("NodeID")) + ")")
                .add("Client Status", "ClientStatus")
                .add("Client Description", "ClientDescription")
                .add("Desired Status", "DesiredStatus")
                .add("Desired Description", "DesiredDescription")
                .add("Deployment ID", it -> say.id(it.path("DeploymentID")))
                .add("Healthy", "DeploymentStatus/Healthy")
                .add("Canary", it -> it.at("/DeploymentStatus/Canary").asBoolean(false) ? "true" : "")
                .add("Replaces", it -> say.id(it.path("PreviousAllocation")))
                .add("Replaced By", it -> say.id(it.path("NextAllocation")))
                .add("Created", it -> say.time(it.path("CreateTime")))
                .add("Modified", it -> say.time(it.path("ModifyTime")));
    }

    /** Only the node knows these, and the rest is worth showing even if it cannot be reached. */
    private void checks(Session session, JsonNode allocation) {
        boolean hasChecks = allocation.path("Job").findValues("Checks").stream().anyMatch(it -> !it.isEmpty());
        if (brief || !hasChecks || !text(allocation, "ClientStatus").equals("running")) {
            return;
        }
        try {
            session.say()
                    .section(
                            "Checks",
                            new Table().keys("Service", "Check", "Status", "Output"),
                            Rows.of(session.client().get(Route.to("client/allocation/{}/checks", allocation))));
        } catch (Refused refused) {
            session.warn("The checks cannot be read: " + refused.getMessage());
        }
    }

    private void task(Printer say, JsonNode allocation, JsonNode task) {
        JsonNode share = allocation.at("/AllocatedResources/Tasks").path(text(task, "Name"));
        say.heading("Task %s is %s%s"
                .formatted(
                        Problems.quote(text(task, "Name")),
                        text(task, "State"),
                        task.path("Failed").asBoolean(false) ? " (failed)" : ""));
        if (!brief) {
            say.fields(
                    new Table()
                            .add("CPU", _ -> share.at("/Cpu/CpuShares").asLong(0) + " MHz")
                            .add("Memory", _ -> share.at("/Memory/MemoryMB").asLong(0) + " MiB")
                            .add("Started", it -> say.time(it.path("StartedAt")))
                            .add("Finished", it -> say.time(it.path("FinishedAt")))
                            .keys("Restarts"),
                    task);
            say.line("");
        }
        List<JsonNode> events = Rows.of(task.path("Events")).reversed();
        say.table(
                Views.taskEvents(say),
                events.stream().limit(brief ? 1 : events.size()).toList());
    }
}
