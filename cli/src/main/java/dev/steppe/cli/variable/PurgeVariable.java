package dev.steppe.cli.variable;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Session;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "purge", description = "Delete a variable.")
final class PurgeVariable extends ApiCommand {
    @Parameters(paramLabel = "PATH", description = "The variable's path.")
    private String path = "";

    @Option(names = "-check-index", paramLabel = "<index>", description = "Delete it only if it is at this index.")
    private @Nullable Long checkIndex;

    @Override
    protected int run(Session session) {
        JsonNode reply = VariableApi.checked(
                () -> session.client().delete(VariableApi.route(path).with("cas", checkIndex)));
        return session.show(reply, () -> session.say().line("Purged " + path));
    }
}
