package dev.steppe.agent.workspace;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Collection;

/**
 * An allocation's files: {@code alloc/}, which its tasks share, and one directory for each task.
 *
 * <p>Tasks may run as any user, so the places where they write are open to all. Their parents are sticky, so that no
 * task can swap a directory that the agent made for a link.
 */
public record AllocationDirectory(Path root) {
    public static final String SHARED = "alloc";

    public Path shared() {
        return root.resolve(SHARED);
    }

    public Path logs() {
        return shared().resolve("logs");
    }

    public Path data() {
        return shared().resolve("data");
    }

    public TaskDirectory task(String name) {
        return new TaskDirectory(this, name);
    }

    public void create(Collection<String> tasks) throws IOException {
        DirectoryOperations.create(root, DirectoryOperations.READABLE);
        DirectoryOperations.create(shared(), DirectoryOperations.STICKY);
        createShared(logs(), DirectoryOperations.READABLE);
        createShared(data(), DirectoryOperations.WORLD_WRITABLE);
        createShared(shared().resolve("tmp"), DirectoryOperations.WORLD_WRITABLE);
        for (String name : tasks) {
            task(name).create();
        }
    }

    /** A task that runs as root could swap the new directory for a link, which {@code Files.setAttribute} would follow. */
    private void createShared(Path directory, int mode) throws IOException {
        if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
            Files.createDirectory(directory);
            new SymlinkSafeDirectory(root).setAttributes(root.relativize(directory), mode, null);
        }
    }

    /**
     * Moves the sticky parts of an ended allocation's disk into this directory: the shared data and each task's local/.
     */
    public void inherit(AllocationDirectory previous, Collection<String> tasks) throws IOException {
        DirectoryOperations.replaceIfEmpty(data(), previous.data());
        for (String name : tasks) {
            DirectoryOperations.replaceIfEmpty(
                    task(name).local(), previous.task(name).local());
        }
    }
}
