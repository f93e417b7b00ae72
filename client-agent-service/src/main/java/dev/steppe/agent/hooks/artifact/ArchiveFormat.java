package dev.steppe.agent.hooks.artifact;

import dev.steppe.model.Problems;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdCompressorInputStream;

/** How a download is packed, as its name or the {@code archive} option says. Longer suffixes come first. */
enum ArchiveFormat {
    TAR_GZIP("tar.gz", "tgz"),
    TAR_BZIP2("tar.bz2", "tbz2"),
    TAR_XZ("tar.xz", "txz"),
    TAR_ZSTD("tar.zst", "tzst"),
    TAR("tar", "tar"),
    ZIP("zip", "zip"),
    GZIP("gz", "gz"),
    BZIP2("bz2", "bz2"),
    XZ("xz", "xz"),
    ZSTD("zst", "zst"),
    NONE("false", "0");

    private static final int XZ_MEMORY_KB = 96 * 1024;
    private static final int MAX_LINK_BYTES = 4096;

    private final String suffix;
    private final String shortSuffix;

    ArchiveFormat(String suffix, String shortSuffix) {
        this.suffix = suffix;
        this.shortSuffix = shortSuffix;
    }

    static ArchiveFormat of(ParsedArtifactUrl source) throws IOException {
        String requested = source.option("archive");
        boolean byName = requested.isEmpty() || requested.equals("true");
        String name = byName ? source.url().getPath() : "." + requested;
        for (ArchiveFormat format : values()) {
            if (name.endsWith("." + format.suffix) || name.endsWith("." + format.shortSuffix)) {
                return format;
            }
        }
        if (byName) {
            return NONE;
        }
        throw new IOException("unknown archive type " + Problems.quote(requested));
    }

    boolean holdsManyFiles() {
        return compareTo(ZIP) <= 0;
    }

    /** The name of the one file inside. */
    String unpackedName(String name) {
        return this != NONE && name.endsWith("." + suffix)
                ? name.substring(0, name.length() - suffix.length() - 1)
                : name;
    }

    InputStream decompress(InputStream file) throws IOException {
        InputStream in = new BufferedInputStream(file);
        return switch (this) {
            case TAR_GZIP, GZIP ->
                GzipCompressorInputStream.builder()
                        .setInputStream(in)
                        .setDecompressConcatenated(true)
                        .get();
            case TAR_BZIP2, BZIP2 -> new BZip2CompressorInputStream(in, true);
            case TAR_XZ, XZ ->
                XZCompressorInputStream.builder()
                        .setInputStream(in)
                        .setDecompressConcatenated(true)
                        .setMemoryLimitKiB(XZ_MEMORY_KB)
                        .get();
            case TAR_ZSTD, ZSTD -> new ZstdCompressorInputStream(in);
            case TAR, ZIP, NONE -> in;
        };
    }

    void unpack(Path archive, ArtifactEntryWriter destination) throws IOException {
        if (this == ZIP) {
            unzip(archive, destination);
        } else {
            try (InputStream file = Files.newInputStream(archive);
                    InputStream plain = decompress(file)) {
                untar(new TarHeaderSizeGuard(plain), destination);
            }
        }
        destination.finish();
    }

    private static void untar(TarHeaderSizeGuard in, ArtifactEntryWriter destination) throws IOException {
        TarArchiveInputStream tar = new TarArchiveInputStream(in);
        for (TarArchiveEntry entry = in.next(tar); entry != null; entry = in.next(tar)) {
            var attributes = new ArtifactEntryWriter.Attributes(entry.getMode(), entry.getLastModifiedTime());
            if (entry.isDirectory()) {
                destination.directory(entry.getName(), attributes);
            } else if (entry.isSymbolicLink()) {
                destination.link(entry.getName(), entry.getLinkName());
            } else if (entry.isLink()) {
                destination.hardLink(entry.getName(), attributes, entry.getLinkName());
            } else if (entry.isFIFO() || entry.isBlockDevice() || entry.isCharacterDevice()) {
                throw new IOException("the entry " + Problems.quote(entry.getName()) + " is a device or a pipe");
            } else {
                destination.file(entry.getName(), attributes, tar);
            }
        }
    }

    private static void unzip(Path archive, ArtifactEntryWriter destination) throws IOException {
        try (ZipFile zip = ZipFile.builder().setPath(archive).get()) {
            for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
                var attributes = new ArtifactEntryWriter.Attributes(entry.getUnixMode(), entry.getLastModifiedTime());
                try (InputStream content = zip.getInputStream(entry)) {
                    if (entry.isDirectory()) {
                        destination.directory(entry.getName(), attributes);
                    } else if (entry.isUnixSymlink()) {
                        destination.link(
                                entry.getName(),
                                new String(content.readNBytes(MAX_LINK_BYTES), StandardCharsets.UTF_8));
                    } else {
                        destination.file(entry.getName(), attributes, content);
                    }
                }
            }
        }
    }
}
