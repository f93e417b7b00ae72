package dev.steppe.driver;

import java.nio.file.Path;

/**
 * A task's directories, as the host sees them. The agent makes and removes them. A task can put links in them, so a
 * driver must not follow one there with its own rights.
 */
public interface TaskFiles {
    /** The task's working directory, which holds {@link #local} and {@link #secrets}. */
    Path root();

    Path local();

    Path secrets();

    /** The {@code alloc} directory, which the group's tasks share. */
    Path shared();

    RotatingLogFiles stdout();

    RotatingLogFiles stderr();
}
