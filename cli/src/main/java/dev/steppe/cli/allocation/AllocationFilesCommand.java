package dev.steppe.cli.allocation;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.logs.RemoteFile;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.cli.terminal.TimeFormatter;
import dev.steppe.model.Problems;
import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "fs", description = "List a directory of an allocation, or print a file.")
final class AllocationFilesCommand extends ApiCommand {
    private static final int KIBIBYTE = 1024;

    @Parameters(index = "0", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private String id = "";

    @Parameters(
            paramLabel = "PATH",
            description = "A path in the allocation's directory. Default: its top.",
            index = "1",
            arity = "0..1")
    private String path = "/";

    @Option(names = "-job", description = "The argument is a job; use its newest running allocation.")
    private boolean ofJob;

    @Option(names = "-stat", description = "Describe the file or directory itself.")
    private boolean stat;

    @Option(names = "-H", description = "Show sizes in bytes.")
    private boolean exactSizes;

    @Option(names = "-f", description = "Keep printing as more is written.")
    private boolean follow;

    @Mixin
    private TailOptions tail = new TailOptions();

    @Override
    protected int run(CommandContext context) {
        tail.validate();
        ApiClient client = context.client();
        JsonNode allocation = ofJob
                ? context.resolver().allocationOfJob(id)
                : context.resolver().allocation(id);
        Function<String, ApiPath> route =
                verb -> ApiPath.to("client/fs/" + verb + "/{}", allocation).with("path", path);
        JsonNode info = client.get(route.apply("stat"));
        TextTable table = new TextTable()
                .add("Mode", "FileMode")
                .add("Size", it -> size(it.path("Size").asLong(0)))
                .add("Modified Time", it -> TimeFormatter.exact(it.path("ModTime")))
                .add("Name", it -> text(it, "Name") + (it.path("IsDir").asBoolean(false) ? "/" : ""));
        if (stat) {
            return context.show(info, () -> context.printer().table(table, List.of(info)));
        }
        if (info.path("IsDir").asBoolean(false)) {
            return context.showList(client.get(route.apply("ls")), table);
        }
        if (context.json()) {
            throw new CommandFailedException("a file is printed as it is; -json and -t go with a directory or -stat");
        }
        PrintStream out = context.terminal().out();
        tail.read(new RemoteFile(client, route.apply("stream"), Problems.quote(path)), follow, chunk -> {
            out.writeBytes(chunk);
            return !out.checkError();
        });
        return ExitCode.OK;
    }

    private String size(long bytes) {
        if (exactSizes) {
            return Long.toString(bytes);
        }
        int power = bytes < KIBIBYTE ? 0 : (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return power == 0
                ? bytes + " B"
                : String.format(
                        Locale.ROOT, "%.1f %ciB", bytes / Math.pow(KIBIBYTE, power), "KMGTPE".charAt(power - 1));
    }
}
