package dev.steppe.agent.workspace;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes and removes directories. Nothing here follows a link. */
public final class DirectoryOperations {
    public static final int PRIVATE = 0700;
    /** Other users can reach an entry whose name they know, but cannot list the directory. */
    public static final int TRAVERSABLE = 0711;

    static final int READABLE = 0755;
    static final int WORLD_WRITABLE = 0777;
    static final int STICKY = 01777;

    private DirectoryOperations() {}

    /** Creates the directory with exactly this mode, unless it is there. No running task may write to its parent. */
    public static Path create(Path directory, int mode) throws IOException {
        try {
            Files.createDirectory(directory);
            Files.setAttribute(directory, "unix:mode", mode, LinkOption.NOFOLLOW_LINKS);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
                throw e;
            }
        }
        return directory;
    }

    /** Deletes a tree, if it is there, with the mounts of the tasks' secrets in it. */
    public static void delete(Path root) throws IOException {
        Files.walkFileTree(root, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
                    throws IOException {
                if (!Files.isWritable(directory)) {
                    Files.setAttribute(directory, "unix:mode", PRIVATE);
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Files.deleteIfExists(file);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                return failure instanceof NoSuchFileException
                        ? FileVisitResult.CONTINUE
                        : super.visitFileFailed(file, failure);
            }

            @Override
            public FileVisitResult postVisitDirectory(Path directory, @Nullable IOException failure)
                    throws IOException {
                if (directory.endsWith(TaskDirectory.SECRETS) && TmpfsMounter.isMounted(directory)) {
                    TmpfsMounter.unmount(directory);
                    empty(directory);
                }
                Files.deleteIfExists(directory);
                return FileVisitResult.CONTINUE;
            }
        });
    }

    /** Deletes all that is in a directory, if it is there. */
    public static void empty(Path directory) throws IOException {
        if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
                for (Path entry : entries) {
                    delete(entry);
                }
            }
        }
    }

    /** Also true if the path is missing or is not a directory. */
    public static boolean isEmpty(Path directory) throws IOException {
        if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
            return true;
        }
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.findAny().isEmpty();
        }
    }

    static void replaceIfEmpty(Path target, Path source) throws IOException {
        if (Files.isDirectory(source, LinkOption.NOFOLLOW_LINKS) && isEmpty(target)) {
            Files.move(source, target, StandardCopyOption.ATOMIC_MOVE);
        }
    }
}
