package dev.steppe.agent.api.files;

import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.SymlinkSafeDirectory;
import dev.steppe.driver.RotatingLogFiles;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Reads a task's rotated log files as one stream. */
final class TaskLogReader {
    private final SymlinkSafeDirectory files;
    private final RotatingLogFiles log;
    private final FileStreamResponse out;
    private final BooleanSupplier taskEnded;

    private record LogPosition(long number, long position) {}

    TaskLogReader(SymlinkSafeDirectory files, RotatingLogFiles log, FileStreamResponse out, BooleanSupplier taskEnded) {
        this.taskEnded = taskEnded;
        this.files = files;
        this.log = log;
        this.out = out;
    }

    /**
     * With {@code follow} it ends when the task has ended for good. Without, it ends with the file that is newest now,
     * so that a busy task cannot keep it going.
     */
    void read(FileOffsetOrigin origin, long offset, boolean follow) throws IOException, InterruptedException {
        LogPosition cursor = locate(origin, offset);
        long last = follow ? Long.MAX_VALUE : log.newest();
        while (cursor.number() <= last && readFile(cursor, follow)) {
            long done = cursor.number();
            cursor = new LogPosition(
                    log.numbers().stream()
                            .filter(number -> number > done)
                            .findFirst()
                            .orElse(done + 1),
                    0);
        }
    }

    private LogPosition locate(FileOffsetOrigin origin, long offset) throws IOException {
        SortedMap<Long, Long> sizes = new TreeMap<>();
        for (long number : log.numbers()) {
            try {
                sizes.put(number, files.stat(name(number)).size());
            } catch (NoSuchFileException _) {
                // Rotated away since it was listed.
            }
        }
        long position = origin.position(
                offset, sizes.values().stream().mapToLong(Long::longValue).sum());
        for (var file : sizes.entrySet()) {
            if (position <= file.getValue()) {
                return new LogPosition(file.getKey(), position);
            }
            position -= file.getValue();
        }
        return new LogPosition(0, 0);
    }

    /** Copies one file, and returns whether another may follow it. */
    private boolean readFile(LogPosition cursor, boolean follow) throws IOException, InterruptedException {
        long number = cursor.number();
        for (boolean ended = taskEnded.getAsBoolean();
                !Files.exists(log.file(number)) && log.newest() <= number;
                ended = taskEnded.getAsBoolean()) {
            if (!follow || ended || !out.awaitMoreData()) {
                return false;
            }
        }
        try (SeekableByteChannel file = files.read(name(number)).position(cursor.position())) {
            while (true) {
                // Asked before the copy: a file gets no more bytes once it has a successor, is gone, or its task has
                // ended.
                boolean complete = !follow
                        || taskEnded.getAsBoolean()
                        || Files.exists(log.file(number + 1))
                        || !Files.exists(log.file(number));
                out.copy(name(number), file);
                if (complete) {
                    return Files.exists(log.directory());
                } else if (!out.awaitMoreData()) {
                    return false;
                }
            }
        } catch (NoSuchFileException _) {
            return Files.exists(log.directory());
        }
    }

    private String name(long number) {
        return AllocationDirectory.SHARED + "/logs/" + log.file(number).getFileName();
    }
}
