package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.view.StatusTables;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "deployments", description = "List a job's deployments.")
final class JobDeploymentsCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Option(names = "-all", description = "Include those of an earlier job with this ID.")
    private boolean all;

    @Option(names = "-latest", description = "Show only the latest, in full.")
    private boolean latest;

    @Override
    protected int run(CommandContext context) {
        JsonNode job = context.resolver().job(id);
        if (!latest) {
            return context.showList(
                    context.client().get(ApiPath.to("job/{}/deployments", job).with("all", all)),
                    StatusTables.deploymentFields(context.printer()));
        }
        JsonNode deployment = context.client().get(ApiPath.to("job/{}/deployment", job));
        return deployment.isEmpty()
                ? context.showDone(deployment, "No deployments")
                : context.show(deployment, () -> StatusTables.deployment(context.printer(), deployment));
    }
}
