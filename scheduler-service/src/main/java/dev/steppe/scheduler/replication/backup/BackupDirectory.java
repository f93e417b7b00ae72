package dev.steppe.scheduler.replication.backup;

import static java.nio.file.StandardOpenOption.READ;
import static java.time.ZoneOffset.UTC;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Ids;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One region's scheduled backups, named {@code REGION-TIME-INCARNATION.snap}. It touches no other file, so regions and
 * servers can share the directory.
 */
final class BackupDirectory {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'").withZone(UTC);

    record Backup(Path file, Instant time, String incarnation) {}

    private final Path directory;
    private final String region;
    private final Pattern names;

    BackupDirectory(Path directory, String region) {
        this.directory = directory;
        this.region = region;
        this.names = Pattern.compile(Pattern.quote(region) + "-(\\d{8}T\\d{6}Z)-(\\w+)\\.snap");
    }

    void requireWritable() {
        try {
            Files.createDirectories(directory);
            Files.delete(Files.createTempFile(directory, "probe", ""));
        } catch (IOException e) {
            throw new StartupException(
                    "cannot write backups to %s (%s); choose another --backup-dir".formatted(directory, e), e);
        }
    }

    /** The newest first. */
    List<Backup> list() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.flatMap(file -> parse(file).stream())
                    .sorted(Comparator.comparing(Backup::time).reversed())
                    .toList();
        }
    }

    /** The file gets its name only once it is whole and durable, and only its owner can read it. */
    Path save(StateAtJournalPosition checkpoint, Instant now) throws IOException {
        String draftPrefix = "." + region + "+";
        try (Stream<Path> files = Files.list(directory)) {
            for (Path leftByCrash : files.filter(
                            it -> it.getFileName().toString().startsWith(draftPrefix))
                    .toList()) {
                Files.deleteIfExists(leftByCrash);
            }
        }
        Path backup = directory.resolve(
                "%s-%s-%s.snap".formatted(region, TIME.format(now), Ids.shorten(checkpoint.incarnation())));
        new BackupArchiveWriter(checkpoint).save(Files.createTempFile(directory, draftPrefix, ".partial"), backup);
        try (FileChannel entries = FileChannel.open(directory, READ)) {
            entries.force(true); // before any older backup is deleted
        }
        return backup;
    }

    /**
     * Keeps {@code saved} and the newest others. The last backup of every incarnation stays too, or a cluster that has
     * lost its state would in time replace all its backups with empty ones.
     */
    void prune(Path saved, int keep) throws IOException {
        Set<String> incarnations = new HashSet<>();
        int others = 0;
        for (Backup backup : list()) {
            boolean lastOfIncarnation = incarnations.add(backup.incarnation());
            if (!backup.file().equals(saved) && ++others >= keep && !lastOfIncarnation) {
                Files.deleteIfExists(backup.file());
            }
        }
    }

    private Optional<Backup> parse(Path file) {
        Matcher name = names.matcher(file.getFileName().toString());
        try {
            return name.matches()
                    ? Optional.of(new Backup(file, TIME.parse(name.group(1), Instant::from), name.group(2)))
                    : Optional.empty();
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }
}
