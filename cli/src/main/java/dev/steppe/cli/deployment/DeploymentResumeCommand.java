package dev.steppe.cli.deployment;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "resume", description = "Let a paused deployment go on.")
final class DeploymentResumeCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "DEPLOYMENT", description = "A deployment's ID, or the start of it.")
    private String id = "";

    @Mixin
    private DetachOption detachOption = new DetachOption();

    @Override
    protected int run(CommandContext context) {
        JsonNode deployment = context.resolver().deployment(id);
        String whole = text(deployment, "ID");
        JsonNode reply = context.client()
                .put(
                        ApiPath.to("deployment/pause/{}", deployment),
                        Json.object().put("DeploymentID", whole).put("Pause", false));
        context.printer()
                .step(
                        TextColour.PLAIN,
                        "Resumed deployment " + context.printer().id(whole));
        return detachOption.followDeployment(context, reply, whole);
    }
}
