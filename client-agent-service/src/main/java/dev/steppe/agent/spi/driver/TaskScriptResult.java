package dev.steppe.agent.spi.driver;

import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** How a short command inside a task ended, with the start of what it wrote. */
public record TaskScriptResult(int exitCode, String output) {
    private static final int MAX_OUTPUT_BYTES = 4096;

    public static TaskScriptResult of(RunningTask task, List<String> command, Duration timeout)
            throws IOException, InterruptedException {
        try (ExecSession session = task.exec(command, false)) {
            session.stdin().close();
            return BlockingCallTimeout.run(timeout, () -> {
                FutureTask<String> errors = new FutureTask<>(() -> drain(session.stderr()));
                Thread reader = Thread.startVirtualThread(errors);
                String output = drain(session.stdout());
                int exitCode = session.awaitExitCode();
                reader.join();
                return new TaskScriptResult(
                        exitCode, output + (errors.state() == Future.State.SUCCESS ? errors.resultNow() : ""));
            });
        }
    }

    private static String drain(InputStream in) throws IOException {
        byte[] kept = in.readNBytes(MAX_OUTPUT_BYTES);
        in.transferTo(OutputStream.nullOutputStream());
        return new String(kept, StandardCharsets.UTF_8);
    }
}
