package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.spi.hook.GroupNetwork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Keeps the virtual names that a group may call in its hosts files, so that they resolve while no agent answers DNS. */
final class VirtualHostNames {
    private static final String MARK = " # mesh";

    private VirtualHostNames() {}

    static Set<String> linesOf(SidecarRoutes routes) {
        return routes.backends().entrySet().stream()
                .filter(backend -> !SidecarRoutes.isUpstream(backend.getKey()))
                .map(backend -> backend.getKey() + " " + backend.getValue().service() + ".virtual.consul" + MARK)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The file of the group's sandboxed tasks, which starts as a copy of the node's. */
    static Path ofSandboxes(GroupNetwork network) throws IOException {
        Path file = GroupNetwork.hostsFileBeside(network.namespace());
        if (!Files.exists(file)) {
            Path own = Path.of("/etc/hosts");
            Files.write(file, Files.exists(own) ? Files.readAllBytes(own) : new byte[0]);
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        }
        return file;
    }

    /** Writes in place, since the tasks have the file mounted. Lines keep their order, so a reader meets no gap. */
    static void write(Path file, Set<String> wanted) throws IOException {
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            if (channel.size() > 16 * 1024 * 1024) { // a container can write to its own
                throw new IOException(file + " is too large");
            }
            Set<String> lines = Files.readString(file, StandardCharsets.ISO_8859_1)
                    .lines()
                    .filter(line -> !line.endsWith(MARK) || wanted.contains(line))
                    .collect(Collectors.toCollection(LinkedHashSet::new));
            lines.addAll(wanted);
            ByteBuffer text = StandardCharsets.ISO_8859_1.encode(String.join("\n", lines) + "\n");
            while (text.hasRemaining()) {
                channel.write(text);
            }
            channel.truncate(channel.position());
        }
    }
}
