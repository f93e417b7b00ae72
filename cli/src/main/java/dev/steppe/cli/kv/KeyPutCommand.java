package dev.steppe.cli.kv;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "put", description = "Set a key.")
final class KeyPutCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "KEY", description = "The key.")
    private String key = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "VALUE",
            description = "The value, @FILE, or - for standard input.")
    private String value = "";

    @Option(names = "-base64", description = "The value is given in base64.")
    private boolean base64;

    @Option(names = "-flags", paramLabel = "<number>", description = "A number to keep with the key.")
    private String flags = "";

    @Option(
            names = "-modify-index",
            paramLabel = "<index>",
            description = "Write only if the key is at this index; 0 if it must not exist.")
    private @Nullable Long modifyIndex;

    @Option(names = "-cas", description = "Insist on -modify-index.")
    private boolean cas;

    @Option(names = "-acquire", description = "Lock the key for -session.")
    private boolean acquire;

    @Option(names = "-release", description = "Unlock the key for -session.")
    private boolean release;

    @Option(names = "-session", paramLabel = "<id>", description = "The session for -acquire or -release.")
    private String session = "";

    @Override
    protected int run(CommandContext context) throws IOException {
        if ((acquire || release) == session.isEmpty()) {
            throw new CommandFailedException("give -session together with -acquire or -release");
        }
        ApiPath route = KeyValueClient.route(key)
                .with("flags", flags)
                .with("cas", KeyValueClient.casIndex(cas, modifyIndex))
                .with("acquire", acquire ? session : null)
                .with("release", release ? session : null);
        byte[] given = value.equals("-") || value.startsWith("@")
                ? context.terminal().read(value.replaceFirst("^@", ""))
                : value.getBytes(StandardCharsets.UTF_8);
        byte[] bytes = base64 ? KeyValueClient.decode(new String(given, StandardCharsets.UTF_8), "the value") : given;
        if (!new KeyValueClient(context.client()).put(route, bytes)) {
            String why = acquire
                    ? "is locked by another session, or was a moment ago"
                    : release ? "is not locked by that session" : "is not at index " + modifyIndex;
            throw new CommandFailedException("nothing was written: " + Problems.quote(key) + " " + why);
        }
        return context.showDone(Json.object().put("Key", key), "Stored " + key);
    }
}
