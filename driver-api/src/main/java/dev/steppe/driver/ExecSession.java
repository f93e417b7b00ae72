package dev.steppe.driver;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A command that runs inside a task. With a terminal, all output comes on {@code stdout}. */
public interface ExecSession extends AutoCloseable {
    OutputStream stdin();

    InputStream stdout();

    InputStream stderr();

    /** Does nothing without a terminal. */
    void resize(int rows, int columns) throws IOException;

    int awaitExitCode() throws IOException, InterruptedException;

    /** Ends the command if it is still running. */
    @Override
    void close();
}
