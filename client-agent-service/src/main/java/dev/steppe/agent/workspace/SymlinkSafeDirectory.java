package dev.steppe.agent.workspace;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives the agent access to a directory that tasks can write to, without letting a symbolic link lead outside it. A
 * path is first resolved, with all its links, to a location inside. It is then opened one name at a time with links
 * refused, so a task gains nothing by swapping a name for a link in between.
 */
public final class SymlinkSafeDirectory {
    private static final int MAX_LINKS = 40;
    private static final int MAX_PATH_LENGTH = 4_096;

    private final Path root;
    private final Consumer<Path> guard;

    private interface Action<T> {
        T apply(SecureDirectoryStream<Path> parent, Path name) throws IOException;
    }

    public SymlinkSafeDirectory(Path root) {
        this(root, _ -> {});
    }

    /** {@code guard} is given each step on the way to a file, relative to the root, and may throw to forbid it. */
    public SymlinkSafeDirectory(Path root, Consumer<Path> guard) {
        this.root = root;
        this.guard = guard;
    }

    public PosixFileAttributes stat(String path) throws IOException {
        return withParentOf(resolve(path), SymlinkSafeDirectory::attributes);
    }

    /** The entries by name. A link among them is described, not followed. */
    public SortedMap<String, PosixFileAttributes> list(String path, int maxEntries) throws IOException {
        return withParentOf(resolve(path), (parent, name) -> {
            SortedMap<String, PosixFileAttributes> entries = new TreeMap<>();
            try (SecureDirectoryStream<Path> directory = enter(parent, name)) {
                for (Path entry : directory) {
                    if (entries.size() == maxEntries) {
                        throw new Refusal(
                                Refusal.Kind.TOO_LARGE,
                                "cannot list a directory of more than " + maxEntries + " entries");
                    }
                    Path entryName = requireNonNull(entry.getFileName());
                    try {
                        entries.put(entryName.toString(), attributes(directory, entryName));
                    } catch (NoSuchFileException _) {
                        // Removed since it was listed.
                    }
                }
            }
            return entries;
        });
    }

    public SeekableByteChannel read(String path) throws IOException {
        return withParentOf(resolve(path), (parent, name) -> {
            requireRegular(parent, name, path);
            return parent.newByteChannel(name, Set.of(StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS));
        });
    }

    /** Replaces what a regular file holds, so that a bind mount of the file shows it. */
    void overwrite(Path path, byte[] content) throws IOException {
        withParentOf(path, (parent, name) -> {
            requireRegular(parent, name, path.toString());
            try (SeekableByteChannel file =
                    parent.newByteChannel(name, Set.of(StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS))) {
                // The file grows first, so that a full disk leaves it as it was.
                int shared = (int) Math.min(file.size(), content.length);
                try {
                    Channels.newOutputStream(file.position(shared)).write(content, shared, content.length - shared);
                } catch (IOException e) {
                    file.truncate(shared);
                    throw e;
                }
                Channels.newOutputStream(file.position(0)).write(content, 0, shared);
                file.truncate(content.length);
            }
            return name;
        });
    }

    /** Sets the nine permission bits of a file or directory, and its time if one is given. No link is followed. */
    void setAttributes(Path path, int mode, @Nullable FileTime modified) throws IOException {
        Set<PosixFilePermission> permissions = Stream.of(PosixFilePermission.values())
                .filter(permission -> (mode & (0400 >> permission.ordinal())) != 0)
                .collect(Collectors.toSet());
        withParentOf(path, (parent, name) -> {
            if (attributes(parent, name).isOther()) {
                throw new FileSystemException(path.toString(), null, "not a file or a directory");
            }
            view(parent, name).setTimes(modified, null, null);
            view(parent, name).setPermissions(permissions);
            return name;
        });
    }

    /** Renames a file. Both paths are relative to the root, and a link on the way to either is an error. */
    void move(Path from, Path to) throws IOException {
        withParentOf(
                from,
                (source, name) -> withParentOf(to, (target, newName) -> {
                    source.move(name, target, newName);
                    return newName;
                }));
    }

    /** Adds the execute permissions to a regular file in this directory, unless the file is executable already. */
    public void makeExecutable(String path) throws IOException {
        if (Files.isExecutable(root.resolve(path))) {
            return;
        }
        withParentOf(resolve(path), (parent, name) -> {
            requireRegular(parent, name, path);
            Set<PosixFilePermission> permissions =
                    new HashSet<>(attributes(parent, name).permissions());
            permissions.addAll(Set.of(
                    PosixFilePermission.OWNER_EXECUTE,
                    PosixFilePermission.GROUP_EXECUTE,
                    PosixFilePermission.OTHERS_EXECUTE));
            view(parent, name).setPermissions(permissions);
            return name;
        });
    }

    /** The location that {@code path} leads to, relative to the root and free of links. It need not exist. */
    public Path resolve(String path) throws IOException {
        Deque<Path> remaining = new ArrayDeque<>();
        parse(path).forEach(remaining::add);
        Path current = root;
        int links = 0;
        while (!remaining.isEmpty()) {
            Path next = current.resolve(remaining.pop()).normalize();
            if (!next.startsWith(root)) {
                throw escapes(path);
            }
            guard.accept(root.relativize(next));
            if (!Files.isSymbolicLink(next)) {
                current = next;
                continue;
            }
            if (++links > MAX_LINKS) {
                throw new FileSystemException(path, null, "too many levels of symbolic links");
            }
            Path target = Files.readSymbolicLink(next);
            if (target.isAbsolute()) {
                current = root;
                target = root.relativize(target.normalize());
            }
            for (int index = target.getNameCount() - 1; index >= 0; index--) {
                remaining.push(target.getName(index));
            }
        }
        return root.relativize(current);
    }

    private static Path parse(String path) {
        if (path.length() > MAX_PATH_LENGTH) {
            throw Refusal.invalid("a path can have at most " + MAX_PATH_LENGTH + " characters");
        }
        try {
            return Path.of(path);
        } catch (InvalidPathException e) {
            throw Refusal.invalid("invalid path " + Problems.quote(path) + ": " + e.getReason());
        }
    }

    private static Refusal escapes(String path) {
        return Refusal.forbidden("path escapes the allocation's directory: " + Problems.quote(path));
    }

    private <T> T withParentOf(Path relative, Action<T> action) throws IOException {
        SecureDirectoryStream<Path> parent = openRoot();
        try {
            int last = relative.getNameCount() - 1;
            for (int index = 0; index < last; index++) {
                try (SecureDirectoryStream<Path> ancestor = parent) {
                    parent = enter(ancestor, relative.getName(index));
                }
            }
            return action.apply(parent, relative.toString().isEmpty() ? Path.of(".") : relative.getName(last));
        } finally {
            parent.close();
        }
    }

    @SuppressWarnings("StreamResourceLeak") // The caller closes it.
    private SecureDirectoryStream<Path> openRoot() throws IOException {
        DirectoryStream<Path> opened = Files.newDirectoryStream(root);
        if (opened instanceof SecureDirectoryStream<Path> secure) {
            return secure;
        }
        opened.close();
        throw new Refusal(Refusal.Kind.UNSUPPORTED, "this operating system cannot open a task's files safely");
    }

    /** Opening a pipe would block, so the kind of a file is checked first. */
    private static SecureDirectoryStream<Path> enter(SecureDirectoryStream<Path> parent, Path name) throws IOException {
        if (!attributes(parent, name).isDirectory()) {
            throw new FileSystemException(name.toString(), null, "not a directory");
        }
        return parent.newDirectoryStream(name, LinkOption.NOFOLLOW_LINKS);
    }

    private static void requireRegular(SecureDirectoryStream<Path> parent, Path name, String path) throws IOException {
        PosixFileAttributes attributes = attributes(parent, name);
        if (!attributes.isRegularFile()) {
            throw new FileSystemException(
                    path, null, attributes.isDirectory() ? "is a directory" : "not a regular file");
        }
    }

    private static PosixFileAttributes attributes(SecureDirectoryStream<Path> parent, Path name) throws IOException {
        return view(parent, name).readAttributes();
    }

    private static PosixFileAttributeView view(SecureDirectoryStream<Path> parent, Path name) {
        return parent.getFileAttributeView(name, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
    }
}
