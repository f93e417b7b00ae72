package dev.steppe.cli.allocation;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The options of a command that runs inside a task, and the session that they describe. */
public final class ExecOptions {
    @Option(names = "-i", description = "With =false, give the command no input.")
    private @Nullable Boolean input;

    @Option(names = "-t", description = "Give the command a terminal. Default: if there is one here.")
    private @Nullable Boolean tty;

    @Option(
            names = "-e",
            paramLabel = "<character>",
            description = "At the start of a line, this and a dot end the session. Default: ~; none for no escape.")
    private String escape = "~";

    /** Returns the command's exit code. */
    public int run(CommandContext context, JsonNode allocation, String task, List<String> words) throws IOException {
        Terminal terminal = context.terminal();
        boolean reads = requireNonNullElse(input, true);
        boolean wantsTty =
                requireNonNullElse(tty, reads && terminal.interactive() && terminal.showsOutput() && !context.json());
        if (escape.length() != 1 && !escape.equals("none")) {
            throw new CommandFailedException("-e takes one character, or none");
        }
        ApiPath route = ApiPath.to("client/allocation/{}/exec", allocation)
                .with("task", task)
                .with("tty", wantsTty)
                .with("command", Json.MAPPER.writeValueAsString(words));
        try (ExecWebSocket socket = ExecWebSocket.open(context, route)) {
            InputStream in = reads ? terminal.in() : InputStream.nullInputStream();
            if (!wantsTty || !terminal.interactive()) {
                return socket.run(in, new ExecEscapeDetector("none"));
            }
            try (TerminalRawMode _ = TerminalRawMode.enter(socket::resize)) {
                return socket.run(in, new ExecEscapeDetector(escape));
            }
        }
    }
}
