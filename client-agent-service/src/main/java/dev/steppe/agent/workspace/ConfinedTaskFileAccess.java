package dev.steppe.agent.workspace;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.invoke.MethodHandle;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes on a task's behalf, in its own directory and the shared one, and nowhere else. All that is new is
 * made in a private staging directory and then renamed into place, which is the only step that a task can interfere with.
 *
 * <p>What goes to secrets/ is staged in there, since it must not touch the disk and a rename cannot cross a mount. The
 * task can reach it, so no step follows a link in the staged file's place.
 */
public final class ConfinedTaskFileAccess implements Closeable {
    /** Starts the names of the agent's own files, which stand beside the tasks' directories. */
    public static final String PRIVATE_PREFIX = ".steppe-";

    private static final String STAGED = "staged";
    private static final Pattern SYSTEM_PATH =
            Pattern.compile("/(?:s?bin|lib(?:32|64)?|usr|opt|etc|nix)/[^\\x00]+|/dev/(?:null|stdout|stderr)");
    private static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    private final TaskDirectory directory;
    private final Path root;
    private final SymlinkSafeDirectory safeRoot;
    private @Nullable Path staging;

    public ConfinedTaskFileAccess(TaskDirectory directory) {
        this.directory = directory;
        this.root = directory.allocation().root();
        this.safeRoot = new SymlinkSafeDirectory(root, location -> {
            if (!location.toString().isEmpty() && !isInside(root.resolve(location))) {
                throw Refusal.forbidden("outside the task");
            }
        });
    }

    /** What a new file holds. */
    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    private interface StagedFileCreator {
        void create(Path staged) throws IOException;
    }

    /** An ID of -1 leaves the agent as the owner. */
    public record Access(int mode, int uid, int gid) {
        public static Access mode(int mode) {
            return new Access(mode, -1, -1);
        }
    }

    public static boolean isPrivate(String pathInAllocation) {
        return pathInAllocation.startsWith(PRIVATE_PREFIX);
    }

    /**
     * Resolves a path from a job. An absolute path outside the allocation is taken as relative to the task's directory.
     */
    public Path locate(String path) throws IOException {
        if (path.indexOf('\0') >= 0) {
            throw new IOException("a path cannot hold a NUL character");
        }
        Path given = Path.of(path);
        return requireInside(
                (given.startsWith(root) ? given : Path.of(directory.root().toString(), path)).normalize());
    }

    /** A located path with the links in it resolved. It need not exist. */
    public Path resolveLinks(Path path) throws IOException {
        try {
            return requireInside(
                    root.resolve(safeRoot.resolve(root.relativize(path).toString())));
        } catch (Refusal e) {
            throw e.kind() == Refusal.Kind.FORBIDDEN ? escapes(describe(path)) : new IOException(e.getMessage(), e);
        }
    }

    public InputStream open(Path file) throws IOException {
        try {
            return Channels.newInputStream(
                    safeRoot.read(root.relativize(resolveLinks(file)).toString()));
        } catch (NoSuchFileException | Refusal e) {
            throw new IOException(describe(file) + " does not exist", e);
        }
    }

    /** A value that differs whenever the file has changed, or has come or gone. */
    public String changeStamp(Path file) {
        try {
            PosixFileAttributes found = safeRoot.stat(root.relativize(file).toString());
            return found.fileKey() + " " + found.size() + " " + found.lastModifiedTime();
        } catch (IOException | Refusal _) {
            return "";
        }
    }

    /** Writes into the existing file, for when a rename would hide the change. A reader may see a part of it. */
    public void overwrite(Path file, byte[] content) throws IOException {
        safeRoot.overwrite(root.relativize(prepareParent(file)), content);
    }

    /** Sets the permissions and time of a file or directory, unless it is one of those that every task is given. */
    public void setAttributes(Path path, int mode, @Nullable FileTime modified) throws IOException {
        Path location = resolveLinks(path);
        Path shared = directory.allocation().shared();
        List<Path> given = List.of(
                directory.root(),
                directory.local(),
                directory.secrets(),
                directory.tmp(),
                shared,
                shared.resolve("data"),
                shared.resolve("tmp"),
                directory.allocation().logs());
        if (!given.contains(location)) {
            safeRoot.setAttributes(root.relativize(location), mode, modified);
        }
    }

    /** Replaces the file in one step, and makes the directories above it. Only the nine permission bits are set. */
    public void write(Path file, Access access, Content content) throws IOException {
        Path location = prepareParent(file);
        install(location, staged -> writeStaged(staged, access, content));
    }

    private void writeStaged(Path staged, Access access, Content content) throws IOException {
        try (OutputStream out = Channels.newOutputStream(Files.newByteChannel(
                staged, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), OWNER_ONLY))) {
            content.writeTo(out);
        }
        setMode(staged, access.mode());
        if (access.uid() >= 0) {
            Files.setAttribute(staged, "unix:uid", access.uid(), LinkOption.NOFOLLOW_LINKS);
        }
        if (access.gid() >= 0) {
            Files.setAttribute(staged, "unix:gid", access.gid(), LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** Not by {@code Files.setAttribute}, which on JDK 25 follows a link to set a mode, whatever it is told. */
    private void setMode(Path staged, int mode) throws IOException {
        safeRoot.setAttributes(root.relativize(staged), mode, null);
    }

    /** Binds a socket that any user may connect to in secrets/. A link in {@code shortDirectory} keeps its path short. */
    public void bindInSecrets(ServerSocketChannel socket, String name, Path shortDirectory) throws IOException {
        Path link = shortDirectory.resolve(
                Long.toHexString(ThreadLocalRandom.current().nextLong()));
        Files.createSymbolicLink(link, directory.secrets().toAbsolutePath());
        try {
            install(directory.secrets().resolve(name), staged -> {
                socket.bind(UnixDomainSocketAddress.of(link.resolve(staged.getFileName())));
                if (!SocketMode.openToAll(staged)) {
                    throw new IOException("the C library cannot set a socket's permissions; glibc can from 2.32");
                }
            });
        } finally {
            Files.delete(link);
        }
    }

    /** Java sets a mode safely only on a file that it can open, which a socket is not. Linked on first use. */
    private static final class SocketMode {
        private static final boolean LINUX = System.getProperty("os.name").equals("Linux");
        private static final int AT_FDCWD = LINUX ? -100 : -2;
        private static final int AT_SYMLINK_NOFOLLOW = LINUX ? 0x100 : 0x20;
        private static final MethodHandle FCHMODAT = Libc.link("fchmodat", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);

        static boolean openToAll(Path socket) {
            return Libc.call(FCHMODAT, AT_FDCWD, socket.toString(), 0666, AT_SYMLINK_NOFOLLOW);
        }
    }

    /** Returns the directory, free of links. */
    public Path createDirectories(Path path) throws IOException {
        Path current = root;
        for (Path step : root.relativize(resolveLinks(path))) {
            current = current.resolve(step);
            if (!Files.exists(current, LinkOption.NOFOLLOW_LINKS)) {
                install(current, staged -> setMode(Files.createDirectory(staged), DirectoryOperations.READABLE));
            }
        }
        return current;
    }

    /**
     * Creates a symbolic link. Its target may start with {@code ..} steps, up to the task's directory, and then only
     * descend. Any chain of such links stays inside, whatever is unpacked later. The target may also be one of the
     * system's files, such as an interpreter: only the task follows that link, since this class follows none outside.
     */
    public void link(Path link, String target) throws IOException {
        Path location = prepareParent(link);
        int depth = root.relativize(location).getNameCount() - 2;
        List<String> steps = Stream.of(target.split("/", -1))
                .filter(step -> !step.isEmpty() && !step.equals("."))
                .toList();
        long parentSteps = steps.stream().takeWhile(".."::equals).count();
        boolean allowed = target.startsWith("/")
                ? SYSTEM_PATH.matcher(target).matches() && !steps.contains("..")
                : target.indexOf('\0') < 0 && parentSteps <= depth && steps.lastIndexOf("..") < parentSteps;
        if (!allowed) {
            throw escapes("the link " + describe(link) + " to " + Problems.quote(target));
        }
        install(location, staged -> Files.createSymbolicLink(staged, Path.of(target)));
    }

    /** A directory for work in progress that no task can reach. It is removed on {@link #close}. */
    public Path staging() throws IOException {
        if (staging == null) {
            staging = Files.createTempDirectory(root, PRIVATE_PREFIX);
        }
        return staging;
    }

    @Override
    public void close() throws IOException {
        if (staging != null) {
            DirectoryOperations.delete(staging);
        }
    }

    /** Creates the file's parent directories. A link at the file's own path is replaced, not followed. */
    private Path prepareParent(Path file) throws IOException {
        if (Files.isDirectory(requireInside(file), LinkOption.NOFOLLOW_LINKS)) {
            throw new IOException(describe(file) + " is a directory");
        }
        return createDirectories(requireNonNull(file.getParent())).resolve(file.getFileName());
    }

    private void install(Path location, StagedFileCreator creator) throws IOException {
        Path staged = location.startsWith(directory.secrets())
                ? directory.secrets().resolve(PRIVATE_PREFIX + UUID.randomUUID())
                : staging().resolve(STAGED);
        try {
            creator.create(staged);
            safeRoot.move(root.relativize(staged), root.relativize(location));
        } finally {
            Files.deleteIfExists(staged);
        }
    }

    private Path requireInside(Path path) throws IOException {
        if (!isInside(path)) {
            throw escapes(describe(path));
        }
        return path;
    }

    private boolean isInside(Path path) {
        return path.startsWith(directory.root())
                || path.startsWith(directory.allocation().shared());
    }

    private String describe(Path path) {
        return Problems.quote(directory.root().relativize(path));
    }

    private static IOException escapes(String what) {
        return new IOException(what + " escapes the task's directory");
    }
}
