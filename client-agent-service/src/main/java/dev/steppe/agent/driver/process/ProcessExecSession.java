package dev.steppe.agent.driver.process;

import com.pty4j.PtyProcess;
import com.pty4j.PtyProcessBuilder;
import com.pty4j.WinSize;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.driver.ExecSession;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;

/** A command that the agent runs beside a task, on pipes or on a terminal. */
final class ProcessExecSession implements ExecSession {
    private final Process process;
    private final Consumer<ExecSession> onClose;

    private ProcessExecSession(Process process, Consumer<ExecSession> onClose) {
        this.process = process;
        this.onClose = onClose;
    }

    static ExecSession start(ProcessBuilder command, boolean terminal, Consumer<ExecSession> onClose)
            throws IOException {
        Process process = terminal
                ? new PtyProcessBuilder(command.command().toArray(String[]::new))
                        .setEnvironment(command.environment())
                        .setInitialRows(24)
                        .setInitialColumns(80)
                        .start()
                : command.start();
        return new ProcessExecSession(process, onClose);
    }

    @Override
    public OutputStream stdin() {
        return process.getOutputStream();
    }

    @Override
    public InputStream stdout() {
        return process.getInputStream();
    }

    @Override
    public InputStream stderr() {
        return process instanceof PtyProcess ? InputStream.nullInputStream() : process.getErrorStream();
    }

    @Override
    public void resize(int rows, int columns) {
        if (process instanceof PtyProcess terminal && terminal.isAlive()) {
            terminal.setWinSize(new WinSize(columns, rows));
        }
    }

    @Override
    public int awaitExitCode() throws InterruptedException {
        return process.waitFor();
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            ProcessHandle.of(process.pid())
                    .map(ProcFilesystemReader::tree)
                    .orElse(List.of())
                    .forEach(ProcessHandle::destroyForcibly);
        }
        onClose.accept(this);
    }
}
