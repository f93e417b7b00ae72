package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.workspace.SymlinkSafeDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The files in a sidecar's {@code secrets/}. The proxy can write there too, so no link is followed. */
record SidecarFiles(Path secrets) {
    /** Whom the exec driver runs a task as. */
    private static final String USER = "nobody";

    /** What an earlier agent process left, which is due for renewal. */
    Optional<SidecarCertificate> certificate() {
        try {
            return Optional.of(new SidecarCertificate(
                    read(HaproxyConfig.CERTIFICATE), read(HaproxyConfig.AUTHORITY), Instant.EPOCH));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** The proxy forgets at a reload or a restart what its socket changed, so every change is written here first. */
    void write(String config, SidecarRoutes routes, SidecarCertificate certificate) throws IOException {
        write(HaproxyConfig.AUTHORITY, certificate.authority());
        write(HaproxyConfig.CERTIFICATE, certificate.pem());
        write(
                HaproxyConfig.CALLERS,
                routes.callers().entrySet().stream()
                        .map(it -> it.getKey() + " " + it.getValue() + "\n")
                        .collect(Collectors.joining()));
        write(HaproxyConfig.FILE, config);
    }

    private String read(String name) throws IOException {
        try (InputStream file = Channels.newInputStream(new SymlinkSafeDirectory(secrets).read(name))) {
            return new String(file.readNBytes(64 * 1024), StandardCharsets.US_ASCII);
        }
    }

    private void write(String name, String text) throws IOException {
        Path draft = secrets.resolve(name + ".new");
        Files.deleteIfExists(draft);
        try (OutputStream file = Channels.newOutputStream(Files.newByteChannel(
                draft,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("r--------"))))) {
            file.write(text.getBytes(StandardCharsets.UTF_8));
        }
        Files.getFileAttributeView(draft, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
                .setOwner(
                        secrets.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(USER));
        Files.move(draft, secrets.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }
}
