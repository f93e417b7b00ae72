package dev.steppe.cli.allocation;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.logs.RemoteFile;
import dev.steppe.cli.terminal.CommandFailedException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where in a file or a log to begin. */
final class TailOptions {
    private static final int DEFAULT_LINES = 10;

    @Option(
            names = "-tail",
            description = "Begin near the end: with the last 10 lines, unless -n or -c says otherwise.")
    private boolean tail;

    @Option(names = "-n", paramLabel = "<lines>", description = "Begin with the last so many lines.")
    private @Nullable Integer lines;

    @Option(names = "-c", paramLabel = "<bytes>", description = "Begin with the last so many bytes.")
    private @Nullable Long bytes;

    void validate() {
        if ((lines != null && (bytes != null || lines < 0)) || (bytes != null && bytes < 0)) {
            throw new CommandFailedException("give either -n or -c, with a number that is not negative");
        }
    }

    void read(RemoteFile file, boolean follow, Predicate<byte[]> sink) {
        if (bytes != null || !(tail || lines != null)) {
            file.read(requireNonNullElse(bytes, RemoteFile.FROM_START), follow, sink);
            return;
        }
        byte[] end = file.lastLines(requireNonNullElse(lines, DEFAULT_LINES));
        if (follow) {
            file.read(end.length, true, sink);
        } else {
            boolean _ = sink.test(end);
        }
    }
}
