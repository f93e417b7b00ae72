package dev.steppe.cli.snapshot;

import dev.steppe.cli.client.Client;
import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Failure;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "restore", description = "Replace the cluster's state with a snapshot.")
final class RestoreSnapshot extends ApiCommand {
    @Parameters(paramLabel = "FILE", description = "A file that `snapshot save` wrote.")
    private Path file = Path.of("");

    @Override
    protected int run(Session session) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new Failure("there is no file " + file);
        }
        try (InputStream snapshot = Files.newInputStream(file);
                Client.Reply _ =
                        session.client().open("PUT", Route.of("operator/snapshot"), snapshot, Files.size(file))) {
            return session.show(
                    Json.object().put("File", file.toString()),
                    () -> session.say().line("Restored the state from " + file));
        }
    }
}
