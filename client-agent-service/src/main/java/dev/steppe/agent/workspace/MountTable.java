package dev.steppe.agent.workspace;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the kernel's list of mounts, which answers even when a mounted file system hangs. */
public final class MountTable {
    private static final Path MOUNTINFO = Path.of("/proc/self/mountinfo");
    private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");
    private static final int MOUNT_POINT_FIELD = 4;

    private MountTable() {}

    /** The mount points at or below a path that has no links in it. */
    public static List<Path> within(Path directory) throws IOException {
        if (!Files.exists(MOUNTINFO)) {
            return List.of();
        }
        return new String(Files.readAllBytes(MOUNTINFO), StandardCharsets.UTF_8)
                .lines()
                .map(line -> OCTAL_ESCAPE
                        .matcher(line.split(" ", -1)[MOUNT_POINT_FIELD])
                        .replaceAll(
                                it -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(it.group(1), 8)))))
                .filter(point -> (point + "/").startsWith(directory + "/"))
                .map(Path::of)
                .toList();
    }
}
