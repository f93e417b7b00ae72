package dev.steppe.cli.deployment;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Paging;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.progress.DeploymentProgress;
import dev.steppe.cli.terminal.Printer;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.view.Views;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "status", aliases = "list", description = "List the deployments, or show one.")
final class DeploymentStatus extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "DEPLOYMENT", description = "A deployment's ID, or the start of it.")
    private @Nullable String id;

    @Option(names = "-monitor", description = "Follow it to its end, and exit with 1 unless it succeeds.")
    private boolean monitor;

    @Option(names = "-wait", hidden = true)
    @Nullable
    String pollInterval; // changes arrive as they happen, but scripts pass it

    @Mixin
    private Paging paging = new Paging();

    @Override
    protected int run(Session session) {
        Printer say = session.say();
        if (id == null) {
            return paging.list(session, Route.of("deployments"), all -> say.table(Views.deploymentFields(say), all));
        }
        JsonNode found = session.find().deployment(id);
        int exit = monitor ? new DeploymentProgress(session, Rows.text(found, "ID")).follow() : ExitCode.OK;
        JsonNode deployment = monitor ? session.client().get(Route.to("deployment/{}", found)) : found;
        session.show(deployment, () -> {
            Views.deployment(say, deployment);
            if (say.verbose()) {
                JsonNode allocations = session.client().get(Route.to("deployment/allocations/{}", deployment));
                say.section("Allocations", Views.allocations(say), Rows.newestFirst(allocations));
            }
        });
        return exit;
    }
}
