package dev.steppe.agent.hooks.artifact;

import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the entries of an archive or a repository, and puts those of the wanted subdirectory into the task. */
final class ArtifactEntryWriter {
    private static final int READABLE = 0644;
    private static final int LISTABLE = 0755;
    private static final int OWNER_ONLY = 0700;

    private final ConfinedTaskFileAccess files;
    private final Path directory;
    private final List<String> subdirectory;
    private final ArtifactSizeLimiter limiter;
    private final SortedMap<Path, Attributes> directories = new TreeMap<>(Comparator.reverseOrder());
    private boolean found;
    private boolean oneFile;

    /** A mode of 0 means that the archive stores no permissions. */
    record Attributes(int mode, @Nullable FileTime modified) {
        static final Attributes NONE = new Attributes(0, null);

        int modeOr(int usual) {
            return mode == 0 ? usual : mode;
        }
    }

    ArtifactEntryWriter(ConfinedTaskFileAccess files, Path directory, String subdirectory, ArtifactSizeLimiter limiter)
            throws IOException {
        this.files = files;
        this.directory = directory;
        this.subdirectory = segmentsOf(subdirectory);
        this.limiter = limiter;
    }

    /** Treats the destination as a file, so the archive must hold exactly one. */
    ArtifactEntryWriter forOneFile() {
        oneFile = true;
        return this;
    }

    void file(String name, Attributes attributes, InputStream content) throws IOException {
        Path file = countAndResolve(name);
        if (file == null) {
            limiter.copy(content, OutputStream.nullOutputStream());
        } else {
            files.write(file, ConfinedTaskFileAccess.Access.mode(OWNER_ONLY), out -> limiter.copy(content, out));
            files.setAttributes(file, attributes.modeOr(READABLE), attributes.modified());
        }
    }

    void directory(String name, Attributes attributes) throws IOException {
        if (oneFile) {
            limiter.addEntry();
            return;
        }
        Path path = countAndResolve(name);
        if (path != null) {
            Path created = files.createDirectories(path);
            // The mode of "./" is that of the packer's temporary directory, and could shut the task out of its files.
            if (!path.equals(directory)) {
                directories.put(created, attributes);
            }
        }
    }

    void link(String name, String target) throws IOException {
        Path link = countAndResolve(name);
        if (link != null) {
            files.link(link, target);
        }
    }

    /** A hard link becomes a copy of the earlier entry. */
    void hardLink(String name, Attributes attributes, String target) throws IOException {
        if (targetPath(name) == null) {
            limiter.addEntry();
            return;
        }
        Path original = targetPath(target);
        if (original == null) {
            throw new IOException("the hard link " + Problems.quote(name) + " points outside the subdirectory");
        }
        try (InputStream content = files.open(original)) {
            file(name, attributes, content);
        }
    }

    void finish() throws IOException {
        if (!found) {
            throw new IOException(
                    subdirectory.isEmpty()
                            ? "it is empty, or not the kind of archive that its name says"
                            : "it has no subdirectory " + Problems.quote(String.join("/", subdirectory)));
        }
        // Last, since each new entry changes its directory's time. The agent keeps its rights, to clean up later.
        for (Map.Entry<Path, Attributes> entry : directories.entrySet()) {
            files.setAttributes(
                    entry.getKey(),
                    entry.getValue().modeOr(LISTABLE) | OWNER_ONLY,
                    entry.getValue().modified());
        }
    }

    private @Nullable Path countAndResolve(String name) throws IOException {
        limiter.addEntry();
        if (oneFile && found) {
            throw new IOException(
                    "mode \"file\" needs an archive with one file; use mode \"dir\", or the option archive = false");
        }
        Path path = oneFile ? directory : targetPath(name);
        found |= path != null;
        return path;
    }

    /** Null for an entry outside the wanted subdirectory, in which {@code *} stands for any one name. */
    private @Nullable Path targetPath(String name) throws IOException {
        List<String> segments = segmentsOf(name);
        for (int i = 0; i < subdirectory.size(); i++) {
            if (i == segments.size()
                    || !(subdirectory.get(i).equals("*") || subdirectory.get(i).equals(segments.get(i)))) {
                return null;
            }
        }
        return directory.resolve(String.join("/", segments.subList(subdirectory.size(), segments.size())));
    }

    private static List<String> segmentsOf(String name) throws IOException {
        List<String> segments = Stream.of(name.split("/", -1))
                .filter(segment -> !segment.isEmpty() && !segment.equals("."))
                .toList();
        if (name.startsWith("/") || segments.contains("..") || name.indexOf('\0') >= 0) {
            throw new IOException("the entry " + Problems.quote(name) + " escapes the artifact's destination");
        }
        return segments;
    }
}
