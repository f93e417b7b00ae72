package dev.steppe.agent.workspace;

import static java.util.Objects.requireNonNull;

import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.driver.TaskFiles;
import java.io.IOException;
import java.nio.file.Path;

/** A task's files, as the host sees them. {@code root()} is its working directory. */
public record TaskDirectory(AllocationDirectory allocation, String name) implements TaskFiles {
    public static final String SECRETS = "secrets";

    /** The directory that a driver was told of, with its place in the allocation's. */
    public static TaskDirectory of(TaskFiles files) {
        Path root = files.root();
        return new AllocationDirectory(requireNonNull(root.getParent())).task(String.valueOf(root.getFileName()));
    }

    @Override
    public Path shared() {
        return allocation.shared();
    }

    @Override
    public Path root() {
        return allocation.root().resolve(name);
    }

    @Override
    public Path local() {
        return root().resolve("local");
    }

    @Override
    public Path secrets() {
        return root().resolve(SECRETS);
    }

    public Path tmp() {
        return root().resolve("tmp");
    }

    @Override
    public RotatingLogFiles stdout() {
        return new RotatingLogFiles(allocation.logs(), name + ".stdout");
    }

    @Override
    public RotatingLogFiles stderr() {
        return new RotatingLogFiles(allocation.logs(), name + ".stderr");
    }

    /** Leaves secrets/ empty and unmounted. The files go first, in case a mount namespace still holds the tmpfs. */
    public void wipeSecrets() throws IOException {
        DirectoryOperations.empty(secrets());
        TmpfsMounter.unmount(secrets());
        DirectoryOperations.empty(secrets());
    }

    void create() throws IOException {
        DirectoryOperations.create(root(), DirectoryOperations.STICKY);
        DirectoryOperations.create(local(), DirectoryOperations.WORLD_WRITABLE);
        DirectoryOperations.create(secrets(), DirectoryOperations.WORLD_WRITABLE);
        DirectoryOperations.create(tmp(), DirectoryOperations.STICKY);
    }
}
