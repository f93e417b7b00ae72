package dev.steppe.agent.workspace;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Mounts a tmpfs on a directory. It calls the C library, since running mount(8) would double the cost of a short task.
 */
public final class TmpfsMounter {
    private static final long MS_NOSUID = 2;
    private static final long MS_NODEV = 4;
    private static final int MNT_DETACH = 2;
    private static final int UMOUNT_NOFOLLOW = 8;

    /** An empty file takes none of the size, but about a kilobyte of the kernel's memory. */
    private static final int MAX_FILES = 4_096;

    private TmpfsMounter() {}

    /** Linked on first use. */
    private static final class Calls {
        static final MethodHandle MOUNT = Libc.link("mount", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS);
        static final MethodHandle UMOUNT2 = Libc.link("umount2", ADDRESS, JAVA_INT);
    }

    /** Mounts a world-writable tmpfs, like a task's other directories. Returns false if this process may not mount. */
    public static boolean mount(Path directory, int megabytes) {
        String options = "size=" + megabytes + "m,nr_inodes=" + MAX_FILES + ",mode=0777";
        return System.getProperty("os.name").equals("Linux")
                && Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                && Libc.call(Calls.MOUNT, "tmpfs", directory.toString(), "tmpfs", MS_NOSUID | MS_NODEV, options);
    }

    public static boolean isMounted(Path directory) throws IOException {
        try {
            return !device(directory).equals(device(requireNonNull(directory.getParent())));
        } catch (NoSuchFileException _) {
            return false;
        }
    }

    /** Does nothing where nothing is mounted. A process that still holds a file open does not stand in the way. */
    static void unmount(Path directory) throws IOException {
        if (isMounted(directory) && !Libc.call(Calls.UMOUNT2, directory.toString(), MNT_DETACH | UMOUNT_NOFOLLOW)) {
            throw new IOException("cannot unmount " + directory + "; run the agent as the user that mounted it");
        }
    }

    private static Object device(Path path) throws IOException {
        return Files.getAttribute(path, "unix:dev", LinkOption.NOFOLLOW_LINKS);
    }
}
