package dev.steppe.cli.kv;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

@Command(name = "export", description = "Print keys as JSON, in the format of `consul kv export`.")
final class KeyExportCommand extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only the keys that start with this.")
    private String prefix = "";

    @Override
    protected int run(CommandContext context) {
        ArrayNode exported = Json.MAPPER.createArrayNode();
        for (JsonNode pair : new KeyValueClient(context.client())
                .list(KeyValueClient.route(prefix).with("recurse", true))) {
            exported.addObject()
                    .put("key", pair.path("Key").asString())
                    .put("flags", pair.path("Flags").bigIntegerValue())
                    .put("value", pair.path("Value").asString(""));
        }
        context.printJson(exported);
        return ExitCode.OK;
    }
}
