package dev.steppe.scheduler.replication.backup;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import dev.steppe.scheduler.store.writer.format.JournalEncoder;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.io.output.CountingOutputStream;
import org.springframework.util.StreamUtils;

/**
 * Writes one state as a {@link BackupArchive}, with the same bytes each time. It encodes the state again for each pass
 * and buffers none of it, so a backup needs no extra memory and no disk space. A full disk may be the reason for the
 * backup.
 */
final class BackupArchiveWriter {
    private final StateAtJournalPosition checkpoint;
    private final long stateSize;
    private final byte[] meta;
    private final byte[] sums;

    BackupArchiveWriter(StateAtJournalPosition checkpoint) {
        this.checkpoint = checkpoint;
        MessageDigest stateDigest = BackupArchive.sha256();
        var counter = new CountingOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), stateDigest));
        writeState(counter);
        stateSize = counter.getByteCount();
        long index = checkpoint.state().index();
        meta = Json.bytes(new BackupArchive.Meta(
                1, checkpoint.incarnation() + "-" + index, index, stateSize, JournalEntry.FORMAT));
        sums = BackupArchive.sums(BackupArchive.sha256().digest(meta), stateDigest.digest());
    }

    byte[] digest() throws IOException {
        MessageDigest digest = BackupArchive.sha256();
        writeTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        return digest.digest();
    }

    /** Writes and syncs {@code draft}, then renames it. If that fails, the draft is deleted. */
    Path save(Path draft, Path target) throws IOException {
        try (FileChannel file = FileChannel.open(draft, StandardOpenOption.WRITE)) {
            writeTo(Channels.newOutputStream(file));
            file.force(true);
            return Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Leaves {@code out} open. */
    void writeTo(OutputStream out) throws IOException {
        try (var tar = new TarArchiveOutputStream(new FastGzip(StreamUtils.nonClosing(out)))) {
            tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
            begin(tar, BackupArchive.META, meta.length).write(meta);
            tar.closeArchiveEntry();
            writeState(begin(tar, BackupArchive.STATE, stateSize));
            tar.closeArchiveEntry();
            begin(tar, BackupArchive.SUMS, sums.length).write(sums);
            tar.closeArchiveEntry();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static OutputStream begin(TarArchiveOutputStream tar, String name, long size) throws IOException {
        TarArchiveEntry file = new TarArchiveEntry(name);
        file.setSize(size);
        file.setMode(0100600);
        file.setModTime(0);
        tar.putArchiveEntry(file);
        return tar;
    }

    private void writeState(OutputStream out) {
        DataOutputStream frames = new DataOutputStream(out);
        JournalPosition[] tail = {JournalPosition.START};
        JournalEncoder.state(checkpoint.state(), checkpoint.incarnation(), payload -> {
            JournalEntry entry = JournalEntry.after(tail[0], 0, payload);
            tail[0] = entry.position();
            try {
                frames.writeInt(entry.bytes().length);
                frames.write(entry.bytes());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static final class FastGzip extends GZIPOutputStream {
        FastGzip(OutputStream out) throws IOException {
            super(out, 1 << 16);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }
}
