package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.progress.BatchJobMonitor;
import dev.steppe.cli.progress.DetachOption;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "dispatch", description = "Launch a parameterized job.")
final class JobDispatchCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's ID, or the start of it.")
    private String id = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "PAYLOAD", description = "A file, or - for standard input.")
    private @Nullable Path payload;

    @Mixin
    private DetachOption detachOption = new DetachOption();

    @Option(names = "-wait", description = "Print the job's logs, and exit as it does.")
    private boolean wait;

    @Option(names = "-meta", paramLabel = "<key=value>", description = "A parameter of the job. Repeatable.")
    private Map<String, String> meta = new LinkedHashMap<>();

    @Option(
            names = "-idempotency-token",
            paramLabel = "<token>",
            description = "Launch nothing if a job was launched with this token.")
    private @Nullable String idempotencyToken;

    @Option(names = "-id-prefix-template", paramLabel = "<text>", description = "Text to put into the new job's ID.")
    private @Nullable String idPrefix;

    @Override
    protected int run(CommandContext context) throws IOException {
        if (wait && detachOption.detaches()) {
            throw new CommandFailedException("give -wait or -detach, not both");
        }
        JsonNode job = context.resolver().job(id);
        ObjectNode request =
                Json.object().put("JobID", JsonTableRows.text(job, "ID")).put("IdPrefixTemplate", idPrefix);
        meta.forEach(request.putObject("Meta")::put);
        if (payload != null) {
            request.put(
                    "Payload",
                    Base64.getEncoder().encodeToString(context.terminal().read(payload.toString())));
        }
        JsonNode reply = context.client()
                .put(ApiPath.to("job/{}/dispatch", job).with("idempotency_token", idempotencyToken), request);
        String child = JsonTableRows.text(reply, "DispatchedJobID");
        context.printer().line("Dispatched Job ID = " + child);
        if (!wait && reply.path("Waiting").asBoolean(false)) {
            context.printer()
                    .line("It waits for its turn. To see the queue: steppe job queue " + JsonTableRows.text(job, "ID"));
        }
        return wait
                ? new BatchJobMonitor(context)
                        .follow(
                                reply,
                                ApiPath.of("job/{}", child).with("namespace", JsonTableRows.text(job, "Namespace")))
                : detachOption.followRelease(context, reply);
    }

    @Override
    protected boolean reservesStdoutForTasks() {
        return wait;
    }
}
