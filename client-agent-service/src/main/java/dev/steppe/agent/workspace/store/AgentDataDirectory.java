package dev.steppe.agent.workspace.store;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.kit.LockedDataDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.stereotype.Component;

/** The agent's data directory, which is locked for as long as the agent runs. */
@Component
public final class AgentDataDirectory implements AutoCloseable {
    private final LockedDataDirectory locked;
    private final Path keyFile;

    public AgentDataDirectory(AgentStoreSettings settings) {
        this.locked = settings.shareDataDir()
                ? LockedDataDirectory.holdFirstFree(settings.dataDir())
                : LockedDataDirectory.hold(settings.dataDir());
        this.keyFile = requireNonNullElse(settings.stateKeyFile(), locked.path().resolve("state.key"));
    }

    public Path root() {
        return locked.path();
    }

    /** Holds a directory for each allocation. */
    public Path allocations() {
        return root().resolve("alloc");
    }

    /** Holds what drivers keep about runs. */
    public Path runs() {
        return root().resolve("runs");
    }

    /** Holds the mount points of volumes, apart from the allocations' directories, which are deleted with all in them. */
    public Path volumes() {
        return root().resolve("volumes");
    }

    /**
     * Lets other users reach an allocation's directory if they know its ID. A raw_exec task that runs as another user
     * needs this.
     */
    public void allowTraversalByOtherUsers() throws IOException {
        for (Path directory : List.of(root(), allocations())) {
            int mode = (int) Files.getAttribute(directory, "unix:mode");
            Files.setAttribute(directory, "unix:mode", mode | DirectoryOperations.TRAVERSABLE);
        }
    }

    Path keyFile() {
        return keyFile;
    }

    /** Called only after the stored state was accepted, so that a refused data directory stays unchanged. */
    void createSubdirectories() throws IOException {
        DirectoryOperations.create(allocations(), DirectoryOperations.PRIVATE);
        DirectoryOperations.create(runs(), DirectoryOperations.PRIVATE);
    }

    @Override
    public void close() throws IOException {
        locked.close();
    }
}
