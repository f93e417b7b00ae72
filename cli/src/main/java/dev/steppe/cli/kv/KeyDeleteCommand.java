package dev.steppe.cli.kv;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "delete", description = "Delete a key, or every key with a prefix.")
final class KeyDeleteCommand extends ApiCommand {
    @Parameters(paramLabel = "KEY", description = "The key or, with -recurse, a prefix; / is every key.")
    private String key = "";

    @Option(names = "-recurse", description = "Delete every key that starts with KEY.")
    private boolean recurse;

    @Option(names = "-modify-index", paramLabel = "<index>", description = "Delete only if the key is at this index.")
    private @Nullable Long modifyIndex;

    @Option(names = "-cas", description = "Insist on -modify-index.")
    private boolean cas;

    @Override
    protected int run(CommandContext context) {
        if (key.isEmpty()) {
            // A script's unset variable must not empty the store.
            throw new CommandFailedException("name a key; to delete them all, use -recurse /");
        }
        ApiPath route = KeyValueClient.route(key)
                .with("recurse", recurse ? true : null)
                .with("cas", KeyValueClient.casIndex(cas, modifyIndex));
        if (!context.client().delete(route).asBoolean()) {
            throw new CommandFailedException(
                    "nothing was deleted: " + Problems.quote(key) + " is not at index " + modifyIndex);
        }
        return context.showDone(
                Json.object().put("Key", key), "Deleted " + (recurse ? "the keys that start with " : "") + key);
    }
}
