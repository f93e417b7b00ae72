package dev.steppe.cli.progress;

import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.logs.RemoteFile;
import dev.steppe.cli.logs.TaskLogStream;
import dev.steppe.cli.terminal.CommandFailedException;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/** Copies one task's log to the terminal in the background, until the task has ended and the log is quiet. */
final class TaskLogFollower {
    private static final int MAX_LINE_BYTES = 64 * 1024;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final PrintStream out;
    private final byte[] prefix;
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final Thread thread;
    private volatile boolean taskEnded;
    private volatile long lastChunkNanos = System.nanoTime();
    private boolean quiet;

    /** With a prefix, only whole lines are written, so that those of several tasks do not run into each other. */
    TaskLogFollower(CommandContext context, TaskLogStream log, String prefix, boolean follow) {
        this.out = context.json() ? context.terminal().err() : log.destination(context.terminal());
        this.prefix = prefix.getBytes(StandardCharsets.UTF_8);
        this.thread = Thread.ofVirtual().unstarted(() -> {
            try {
                log.file().read(RemoteFile.FROM_START, follow, this::accept);
            } catch (CommandFailedException failure) {
                context.warn(failure.getMessage());
            } finally {
                endLine();
            }
        });
    }

    TaskLogFollower start() {
        thread.start();
        return this;
    }

    void taskEnded() {
        taskEnded = true;
    }

    /** Waits for the rest of the log, unless its node has fallen silent. */
    void await() {
        while (thread.isAlive() && (lastChunkNanos == 0 || System.nanoTime() - lastChunkNanos < TIMEOUT.toNanos())) {
            BlockingQueryWatcher.pause(Duration.ofMillis(10));
        }
    }

    /**
     * Returns false after two empty chunks in a row since the task ended: a whole second has then passed without
     * output.
     */
    private boolean accept(byte[] chunk) {
        lastChunkNanos = 0; // a slow reader of our own output is no reason to give up
        boolean wasQuiet = quiet;
        quiet = taskEnded && chunk.length == 0;
        write(chunk);
        lastChunkNanos = System.nanoTime();
        return !(quiet && wasQuiet);
    }

    private void write(byte[] chunk) {
        if (prefix.length == 0) {
            out.writeBytes(chunk);
            return;
        }
        for (byte next : chunk) {
            if (line.size() == 0) {
                line.writeBytes(prefix);
            }
            if (next != '\n') {
                line.write(next);
            }
            if (next == '\n' || line.size() >= MAX_LINE_BYTES) {
                endLine();
            }
        }
    }

    private void endLine() {
        if (line.size() > 0) {
            line.write('\n');
            out.writeBytes(line.toByteArray());
            line.reset();
        }
    }
}
