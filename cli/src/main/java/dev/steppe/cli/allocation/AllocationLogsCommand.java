package dev.steppe.cli.allocation;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.logs.TaskLogStream;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "logs", description = "Print a task's output.")
final class AllocationLogsCommand extends ApiCommand {

    @Parameters(index = "0", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private String id = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "TASK", description = "The same as -task.")
    private @Nullable String taskArgument;

    @Mixin
    private TaskSelectionOptions taskSelection = new TaskSelectionOptions();

    @Option(names = "-stdout", description = "Print standard output, which is the default.")
    private boolean stdout;

    @Option(names = "-stderr", description = "Print standard error.")
    private boolean stderr;

    @Option(names = "-f", description = "Keep printing as more is written; both streams, unless one is named.")
    private boolean follow;

    @Mixin
    private TailOptions tail = new TailOptions();

    @Override
    public boolean printsStream() {
        return true;
    }

    @Override
    protected int run(CommandContext context) {
        tail.validate();
        JsonNode allocation = taskSelection.allocation(context, id);
        String task = taskSelection.task(allocation, taskArgument);
        boolean both = stdout == stderr && (follow || stdout);
        List<String> streams = both ? TaskLogStream.STREAMS : List.of(stderr ? "stderr" : "stdout");
        List<CompletableFuture<Void>> copies = new ArrayList<>();
        for (String stream : streams) {
            TaskLogStream log = new TaskLogStream(context.client(), allocation, task, stream);
            PrintStream out = both && !context.json()
                    ? log.destination(context.terminal())
                    : context.terminal().out();
            Runnable copy = () -> tail.read(log.file(), follow, chunk -> write(context, log, chunk, out));
            copies.add(CompletableFuture.runAsync(copy, Thread.ofVirtual()::start));
        }
        try {
            for (CompletableFuture<Void> copy : copies) {
                copy.join();
                if (context.terminal().out().checkError()) {
                    break;
                }
            }
        } catch (CompletionException e) {
            throw e.getCause() instanceof CommandFailedException failure ? failure : e;
        }
        return ExitCode.OK;
    }

    /** Returns false once nobody reads the output any more, as after {@code | head}. */
    private static boolean write(CommandContext context, TaskLogStream log, byte[] chunk, PrintStream out) {
        if (!context.json()) {
            out.writeBytes(chunk);
        } else if (chunk.length > 0) {
            out.println(Json.object()
                    .put("Task", log.task())
                    .put("Stream", log.stream())
                    .put("Data", chunk));
        }
        return !out.checkError();
    }
}
