package dev.steppe.agent.hooks.network;

import dev.steppe.model.Durations;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs a program that changes the node's network. An interrupt does not end it, since half a change is hard to undo. */
public final class NetworkCommand {
    private static final String PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int MAX_OUTPUT_BYTES = 1024 * 1024;
    private static final int MAX_MESSAGE_LENGTH = 1_000;

    public record Result(String program, int exitCode, String output, String errors) {
        public Result requireSuccess() throws IOException {
            if (exitCode != 0) {
                throw failure(errors + output);
            }
            return this;
        }

        IOException failure(String reason) {
            String text = reason.strip();
            return new IOException(
                    program + " failed: " + text.substring(0, Math.min(text.length(), MAX_MESSAGE_LENGTH)));
        }
    }

    private NetworkCommand() {}

    public static boolean isInstalled(String program) {
        return Stream.of(PATH.split(":")).anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
    }

    static Result run(String... command) throws IOException {
        return run(command[0], List.of(command), Map.of(), "");
    }

    public static Result run(String name, List<String> command, Map<String, String> environment, String input)
            throws IOException {
        // Through env, because Java would search the agent's own PATH, which may lack sbin.
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of("/usr/bin/env"), command.stream()).toList());
        builder.environment().clear();
        builder.environment().put("PATH", PATH);
        builder.environment().putAll(environment);
        Process process = builder.start();
        Thread.startVirtualThread(() -> feed(process, input));
        CompletableFuture<String> output = read(process.getInputStream());
        CompletableFuture<String> errors = read(process.getErrorStream());
        try {
            CompletableFuture.allOf(process.onExit(), output, errors)
                    .orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                    .join();
            return new Result(name, process.exitValue(), output.join(), errors.join());
        } catch (CompletionException e) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            throw new IOException(name + " did not end within " + Durations.format(TIMEOUT), e);
        }
    }

    private static void feed(Process process, String input) {
        try (OutputStream stream = process.getOutputStream()) {
            stream.write(input.getBytes(StandardCharsets.UTF_8));
        } catch (IOException _) {
            // It ended without reading, and its exit code says why.
        }
    }

    private static CompletableFuture<String> read(InputStream stream) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (stream) {
                        return new String(stream.readNBytes(MAX_OUTPUT_BYTES), StandardCharsets.UTF_8);
                    } catch (IOException e) {
                        return e.toString();
                    }
                },
                reader -> Thread.ofPlatform().daemon().name("network-command").start(reader));
    }
}
