package dev.steppe.cli.deployment;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "pause", description = "Place nothing more for a deployment, until it is resumed.")
final class DeploymentPauseCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "DEPLOYMENT", description = "A deployment's ID, or the start of it.")
    private String id = "";

    @Override
    protected int run(CommandContext context) {
        JsonNode deployment = context.resolver().deployment(id);
        String whole = text(deployment, "ID");
        JsonNode reply = context.client()
                .put(
                        ApiPath.to("deployment/pause/{}", deployment),
                        Json.object().put("DeploymentID", whole).put("Pause", true));
        return context.showDone(reply, "Paused deployment " + context.printer().id(whole));
    }
}
