package dev.steppe.cli.logs;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.model.Problems;
import java.io.PrintStream;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** One stream, {@code stdout} or {@code stderr}, of one task. */
public record TaskLogStream(ApiClient client, JsonNode allocation, String task, String stream) {
    public static final List<String> STREAMS = List.of("stdout", "stderr");

    public RemoteFile file() {
        ApiPath route =
                ApiPath.to("client/fs/logs/{}", allocation).with("task", task).with("type", stream);
        return new RemoteFile(client, route, "the " + stream + " log of " + Problems.quote(task));
    }

    /** Where this log's bytes belong: the command's stream of the same name. */
    public PrintStream destination(Terminal terminal) {
        return stream.equals("stdout") ? terminal.out() : terminal.err();
    }
}
