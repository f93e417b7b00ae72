package dev.steppe.agent.process;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and asks the host's own programs. */
final class Programs {
    private static final String USUAL_PLACES = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin";
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private Programs() {}

    /** The system's own comes first, because a sandbox sees it too. */
    static Optional<Path> find(String name) {
        return find(name, USUAL_PLACES).or(() -> onPath(name));
    }

    static Optional<Path> onPath(String name) {
        return find(name, requireNonNullElse(System.getenv("PATH"), ""));
    }

    /** All that a short command prints. It is an error if the command fails. */
    static String output(ProcessBuilder command) throws IOException {
        Process process = command.redirectErrorStream(true).start();
        try {
            boolean succeeded = process.waitFor(PATIENCE) && process.exitValue() == 0;
            String output = process.isAlive()
                    ? "it did not end in time"
                    : new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (!succeeded) {
                throw new IOException(output.strip());
            }
            return output;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } finally {
            process.destroyForcibly();
        }
    }

    private static Optional<Path> find(String name, String places) {
        return Stream.of(places.split(":"))
                .filter(place -> place.startsWith("/"))
                .map(place -> Path.of(place, name))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }
}
