package dev.steppe.driver;

import dev.steppe.model.job.LogConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** One output stream of a task: the files {@code stem.0}, {@code stem.1} and so on, of which the newest are kept. */
public record RotatingLogFiles(Path directory, String stem) {
    public Path file(long number) {
        return directory.resolve(stem + "." + number);
    }

    /** The numbers of the files that exist, oldest first. */
    public List<Long> numbers() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> name.startsWith(stem + "."))
                    .map(name -> name.substring(stem.length() + 1))
                    .filter(suffix -> suffix.matches("\\d{1,18}"))
                    .map(Long::valueOf)
                    .sorted()
                    .toList();
        }
    }

    /** The number of the file that is being written. */
    public long newest() throws IOException {
        List<Long> numbers = numbers();
        return numbers.isEmpty() ? 0 : numbers.getLast();
    }

    public static long bytesPerFile(LogConfig config) {
        return config.maxFileSizeMb() * 1024L * 1024;
    }

    /** An unbuffered stream that appends and rotates, for a driver whose tasks' output passes through the agent. */
    public OutputStream writer(LogConfig config) throws IOException {
        return config.disabled() ? OutputStream.nullOutputStream() : new Writer(this, config);
    }

    private static final class Writer extends OutputStream {
        /** A file ends with the first line that ends this close to its limit, so only a longer line is ever cut. */
        private static final int LINE_BYTES = 32 * 1024;

        private final RotatingLogFiles files;
        private final LogConfig config;
        private OutputStream out = OutputStream.nullOutputStream();
        private long number;
        private long bytesLeftInFile;
        private boolean full;

        Writer(RotatingLogFiles files, LogConfig config) throws IOException {
            this.files = files;
            this.config = config;
            open(files.newest());
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            for (int done = 0; done < length; ) {
                while (full) {
                    open(number + 1);
                }
                int most = (int) Math.min(bytesLeftInFile, length - done);
                int part = Math.clamp(bytesLeftInFile - LINE_BYTES, 1, most);
                while (part < most && bytes[offset + done + part - 1] != '\n') {
                    part++;
                }
                out.write(bytes, offset + done, part);
                bytesLeftInFile -= part;
                full = bytesLeftInFile == 0
                        || (bytesLeftInFile <= LINE_BYTES && bytes[offset + done + part - 1] == '\n');
                done += part;
            }
        }

        @Override
        public void close() throws IOException {
            out.close();
        }

        private void open(long next) throws IOException {
            out.close();
            number = next;
            Path file = files.file(next);
            out = Files.newOutputStream(
                    file, StandardOpenOption.CREATE, StandardOpenOption.APPEND, LinkOption.NOFOLLOW_LINKS);
            bytesLeftInFile = bytesPerFile(config) - Files.size(file);
            full = bytesLeftInFile <= LINE_BYTES;
            Files.deleteIfExists(files.file(next - config.maxFiles()));
        }
    }
}
