package dev.steppe.agent.hooks.artifact;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Clones with the node's {@code git}, which gets none of the agent's settings, keys or files. */
final class GitArtifactCloner {
    private static final String SSH =
            "ssh -F /dev/null -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -i \"$HOME/key\"";
    private static final int MAX_ERROR_BYTES = 1024;

    private final ParsedArtifactUrl source;
    private final Path home;
    private final Path clone;
    private final ArtifactSettings limits;

    GitArtifactCloner(ParsedArtifactUrl source, Path home, ArtifactSettings limits) {
        this.source = source;
        this.home = home;
        this.clone = home.resolve("clone");
        this.limits = limits;
    }

    void cloneInto(ArtifactEntryWriter destination) throws IOException, InterruptedException {
        String ref = source.option("ref");
        String depth = source.option("depth");
        if (ref.startsWith("-")
                || !depth.matches("\\d{0,9}")
                || !source.option("checksum").isEmpty()) {
            throw new IOException(
                    "a git source takes a ref that names a commit, a depth that is a number, and no checksum");
        }
        writeKey();
        List<String> command = new ArrayList<>(List.of("clone", "--quiet"));
        boolean shallow = !depth.isEmpty() && Integer.parseInt(depth) > 0;
        if (shallow) {
            command.addAll(ref.isEmpty() ? List.of("--depth", depth) : List.of("--depth", depth, "--branch", ref));
        }
        command.addAll(List.of("--", source.url().toString(), clone.toString()));
        git(home, command);
        if (!shallow && !ref.isEmpty()) {
            git(clone, List.of("checkout", "--quiet", ref, "--"));
        }
        if (Files.exists(clone.resolve(".gitmodules"))) {
            git(clone, List.of("submodule", "--quiet", "update", "--init", "--recursive"));
        }
        copy(destination);
    }

    private void writeKey() throws IOException {
        try {
            Path key = Files.write(
                    home.resolve("key"),
                    Base64.getMimeDecoder().decode(source.option("sshkey").replace(' ', '+')));
            Files.setAttribute(key, "unix:mode", 0600);
        } catch (IllegalArgumentException _) {
            throw new IOException("the sshkey option is not Base64");
        }
    }

    private static Process start(ProcessBuilder git) throws IOException {
        try {
            return git.start();
        } catch (IOException e) {
            throw new IOException(
                    "cannot run git; install it on the node or in the agent's image, or fetch an archive over HTTPS ("
                            + e.getMessage() + ")",
                    e);
        }
    }

    private void git(Path directory, List<String> arguments) throws IOException, InterruptedException {
        Path output = home.resolve("output");
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of("git"), arguments.stream()).toList())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> !name.matches("PATH|(?i)(https?|all|no)_proxy"));
        builder.environment()
                .putAll(Map.of(
                        "HOME", home.toString(),
                        "GIT_ALLOW_PROTOCOL", "http:https:ssh:git",
                        "GIT_CONFIG_NOSYSTEM", "1",
                        "GIT_TERMINAL_PROMPT", "0",
                        "GIT_SSH_COMMAND", SSH));
        Process process = start(builder);
        try {
            process.getOutputStream().close();
            while (!process.waitFor(Duration.ofSeconds(1))) {
                requireWithinLimits();
            }
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
        if (process.exitValue() != 0) {
            try (InputStream errors = Files.newInputStream(output)) {
                String text = new String(errors.readNBytes(MAX_ERROR_BYTES), StandardCharsets.UTF_8);
                throw new IOException("git " + arguments.getFirst() + " failed: "
                        + text.replaceAll("://[^/@\\s]*@", "://").strip());
            }
        }
    }

    private void requireWithinLimits() throws IOException {
        ArtifactSizeLimiter limiter = new ArtifactSizeLimiter(limits);
        Files.walkFileTree(home, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                limiter.addEntry();
                limiter.addBytes(attributes.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException vanished) {
                return FileVisitResult.CONTINUE;
            }
        });
    }

    private void copy(ArtifactEntryWriter destination) throws IOException {
        try (Stream<Path> paths = Files.walk(clone)) {
            for (Iterator<Path> each = paths.iterator(); each.hasNext(); ) {
                Path path = each.next();
                String name = clone.relativize(path).toString();
                if (Files.isSymbolicLink(path)) {
                    destination.link(name, Files.readSymbolicLink(path).toString());
                } else if (Files.isDirectory(path)) {
                    destination.directory(name, ArtifactEntryWriter.Attributes.NONE);
                } else {
                    try (InputStream content = Files.newInputStream(path)) {
                        int mode = (Integer) Files.getAttribute(path, "unix:mode");
                        destination.file(name, new ArtifactEntryWriter.Attributes(mode, null), content);
                    }
                }
            }
        }
        destination.finish();
    }
}
