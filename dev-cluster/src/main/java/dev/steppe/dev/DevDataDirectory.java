package dev.steppe.dev;

import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/** A directory for each service, and the cluster secret, which is stored because variables are encrypted with it. */
final class DevDataDirectory {
    private static final String SECRET_FILE = "cluster-secret";

    private final Path root;
    private final boolean temporary;
    private @Nullable String newSecret;

    private DevDataDirectory(Path root, boolean temporary) {
        this.root = root;
        this.temporary = temporary;
    }

    /** Writes nothing to a directory that the user chose. Without one, makes one that {@link #close} removes. */
    static DevDataDirectory at(@Nullable Path chosen) {
        if (chosen != null) {
            if (Files.exists(chosen) && !Files.isDirectory(chosen)) {
                throw new StartupException("--data-dir " + Problems.quote(chosen) + " is not a directory");
            }
            return new DevDataDirectory(chosen.toAbsolutePath(), false);
        }
        try {
            Path root = Files.createTempDirectory("steppe-dev-");
            // A task may run as another user, and must reach its own directory.
            Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx--x--x"));
            return new DevDataDirectory(root, true);
        } catch (IOException e) {
            throw new StartupException("cannot make a temporary directory (" + e + "); give --data-dir", e);
        }
    }

    Path forService(String service) {
        return root.resolve(service);
    }

    /** The stored secret, or a new one for {@link #persistSecret} to store. */
    String secret() {
        Path file = root.resolve(SECRET_FILE);
        try {
            String stored = Files.readString(file, StandardCharsets.ISO_8859_1).strip();
            if (!stored.matches("[0-9a-f]{64}")) {
                throw new StartupException("the data directory is corrupt: %s does not hold a secret;".formatted(file)
                        + " restore it from a backup, or choose another --data-dir");
            }
            return stored;
        } catch (NoSuchFileException _) {
            newSecret = Secrets.random();
            return newSecret;
        } catch (IOException e) {
            throw new StartupException("cannot read %s (%s); choose another --data-dir".formatted(file, e), e);
        }
    }

    void persistSecret() {
        if (newSecret == null) {
            return;
        }
        try {
            Files.createDirectories(root);
            Path partial = Files.createTempFile(root, SECRET_FILE, ".partial"); // readable by its owner alone
            Files.writeString(partial, newSecret + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(partial, root.resolve(SECRET_FILE), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new StartupException("cannot write to %s (%s); choose another --data-dir".formatted(root, e), e);
        }
    }

    void close() {
        try {
            // What is on a volume that is still mounted is not this cluster's to delete.
            if (temporary && MountTable.within(root.toRealPath()).stream().allMatch(it -> it.endsWith("secrets"))) {
                DirectoryOperations.delete(root);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
