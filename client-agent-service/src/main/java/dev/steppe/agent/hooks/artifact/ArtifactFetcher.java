package dev.steppe.agent.hooks.artifact;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Artifact;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Map;
import java.util.TreeMap;

/** Brings one artifact into a task. Nothing is written there until the download is whole and its checksum matches. */
final class ArtifactFetcher {
    private final ArtifactSettings limits;
    private final EnvironmentProxySelector proxies;

    ArtifactFetcher(ArtifactSettings limits, Map<String, String> agentEnvironment) {
        this.limits = limits;
        this.proxies = new EnvironmentProxySelector(agentEnvironment);
    }

    void fetch(Artifact artifact, TaskEnvironment environment, TaskDirectory directory)
            throws IOException, InterruptedException {
        ParsedArtifactUrl source = ParsedArtifactUrl.parse(
                environment.interpolate(artifact.getterSource()), interpolated(artifact.getterOptions(), environment));
        try {
            BlockingCallTimeout.run(limits.timeout(), () -> fetch(artifact, source, environment, directory));
        } catch (IOException | RuntimeException e) {
            // The archive libraries also throw unchecked exceptions for malformed input.
            throw new IOException(source + ": " + requireNonNullElse(e.getMessage(), e.toString()), e);
        }
    }

    private Path fetch(
            Artifact artifact, ParsedArtifactUrl source, TaskEnvironment environment, TaskDirectory directory)
            throws IOException, InterruptedException {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory)) {
            Path target = files.locate(environment.interpolate(artifact.relativeDest()));
            if (source.git()) {
                new GitArtifactCloner(source, files.staging(), limits)
                        .cloneInto(destination(files, target, source.subdirectory()));
                return target;
            }
            Map<String, String> headers = interpolated(artifact.getterHeaders(), environment);
            Path download = files.staging().resolve("download");
            ArchiveFormat format = ArchiveFormat.of(source);
            boolean oneFile = artifact.getterMode() == Artifact.Mode.FILE;
            try (HttpArtifactDownloader http = new HttpArtifactDownloader(proxies)) {
                boolean mayBePrefix = source.getter() == ParsedArtifactUrl.Getter.S3
                        && !oneFile
                        && format == ArchiveFormat.NONE
                        && source.option("checksum").isEmpty()
                        && source.option("version").isEmpty();
                if (mayBePrefix
                        && S3PrefixCopier.copy(
                                new S3Client(http, source),
                                files.staging(),
                                new ArtifactSizeLimiter(limits),
                                destination(files, target, source.subdirectory()))) {
                    return target;
                }
                download(http, source, headers, download);
            }
            if (format.holdsManyFiles() && oneFile) {
                format.unpack(download, destination(files, target, "").forOneFile());
            } else if (format.holdsManyFiles()) {
                format.unpack(download, destination(files, target, source.subdirectory()));
            } else {
                Path file = oneFile ? target : targetFile(target, format, source);
                try (InputStream raw = Files.newInputStream(download);
                        InputStream content = format.decompress(raw)) {
                    destination(files, file, "").file("", ArtifactEntryWriter.Attributes.NONE, content);
                }
            }
            return target;
        }
    }

    private void download(HttpArtifactDownloader http, ParsedArtifactUrl source, Map<String, String> headers, Path file)
            throws IOException, InterruptedException {
        String option = source.option("checksum").strip();
        ArtifactChecksum checksum = option.isEmpty()
                ? null
                : option.startsWith("file:")
                        ? publishedChecksum(http, source, headers, option.substring("file:".length()))
                        : ArtifactChecksum.parse(option);
        MessageDigest digest = checksum == null ? null : checksum.newDigest();
        try (InputStream in = open(http, source, headers);
                OutputStream out = Files.newOutputStream(file)) {
            new ArtifactSizeLimiter(limits).copy(in, digest == null ? out : new DigestOutputStream(out, digest));
        }
        if (checksum != null) {
            checksum.verify(requireNonNull(digest));
        }
    }

    /** The artifact's headers and S3 keys serve for the list too, if that is on the same server. */
    private static ArtifactChecksum publishedChecksum(
            HttpArtifactDownloader http, ParsedArtifactUrl source, Map<String, String> headers, String address)
            throws IOException, InterruptedException {
        try {
            ParsedArtifactUrl list = ParsedArtifactUrl.parse(address, Map.of());
            if (list.git()) {
                throw new IOException("it must be at an http, https or s3 address");
            }
            boolean sameServer = HttpArtifactDownloader.sameServer(source.url(), list.url());
            if (sameServer) {
                source.options().forEach((name, value) -> {
                    if (name.startsWith("aws_") || name.equals("region")) {
                        list.options().putIfAbsent(name, value);
                    }
                });
            }
            try (InputStream in = open(http, list, sameServer ? headers : Map.of())) {
                return ArtifactChecksum.find(in, "/" + source.url().getPath());
            }
        } catch (IOException e) {
            throw new IOException("the checksum file: " + e.getMessage(), e);
        }
    }

    private static InputStream open(HttpArtifactDownloader http, ParsedArtifactUrl source, Map<String, String> headers)
            throws IOException, InterruptedException {
        if (source.getter() != ParsedArtifactUrl.Getter.S3) {
            return http.open(source.url(), headers);
        }
        S3Client store = new S3Client(http, source);
        return store.open(store.key());
    }

    private static Path targetFile(Path directory, ArchiveFormat format, ParsedArtifactUrl source) throws IOException {
        String name = format.unpackedName(source.fileName());
        if (!source.subdirectory().isEmpty() || !name.matches("(?!\\.\\.?$)[^/\\x00]+")) {
            throw new IOException(
                    "the URL names no file or archive; set mode = \"file\" and a destination, or the archive option");
        }
        return directory.resolve(name);
    }

    private ArtifactEntryWriter destination(ConfinedTaskFileAccess files, Path target, String subdirectory)
            throws IOException {
        return new ArtifactEntryWriter(files, target, subdirectory, new ArtifactSizeLimiter(limits));
    }

    private static Map<String, String> interpolated(Map<String, String> values, TaskEnvironment environment) {
        Map<String, String> result = new TreeMap<>(values);
        result.replaceAll((_, value) -> environment.interpolate(value));
        return result;
    }
}
