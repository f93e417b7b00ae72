package dev.steppe.cli.terminal;

import dev.steppe.jobspec.JobFile;
import dev.steppe.model.Limits;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The standard streams and the environment of a command. The two flags say whether standard input and output are
 * terminals.
 */
public record Terminal(
        InputStream in,
        PrintStream out,
        PrintStream err,
        Map<String, String> environment,
        boolean interactive,
        boolean showsOutput) {

    public static Terminal ofProcess() {
        return new Terminal(
                System.in,
                utf8(FileDescriptor.out),
                utf8(FileDescriptor.err),
                System.getenv(),
                isTerminal(0),
                isTerminal(1));
    }

    /** The value of {@code STEPPE_name}, or else of {@code NOMAD_name}. */
    public Optional<String> setting(String name) {
        return Stream.of("STEPPE_", "NOMAD_")
                .map(prefix -> environment.getOrDefault(prefix + name, ""))
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    /** The bytes of a file, or of standard input for "-". */
    public byte[] read(String file) throws IOException {
        try (InputStream stream = file.equals("-") ? in : Files.newInputStream(Path.of(file))) {
            byte[] bytes = stream.readNBytes(Limits.BODY_BYTES + 1);
            if (bytes.length > Limits.BODY_BYTES) {
                throw new CommandFailedException(file + " is larger than any request may be");
            }
            return bytes;
        }
    }

    /** The text of a file, or of standard input for "-". */
    public String readText(String file) throws IOException {
        return file.equals("-") ? JobFile.text("<stdin>", in) : JobFile.text(Path.of(file));
    }

    /** Writes a new file, and never replaces one. */
    public void create(String file, String text) throws IOException {
        try {
            Files.writeString(Path.of(file), text, StandardOpenOption.CREATE_NEW);
        } catch (FileAlreadyExistsException _) {
            throw new CommandFailedException(file + " already exists; name another file");
        }
    }

    public boolean wantsColour() {
        return showsOutput
                && setting("CLI_NO_COLOR").isEmpty()
                && environment.getOrDefault("NO_COLOR", "").isEmpty()
                && !"dumb".equals(environment.get("TERM"));
    }

    private static PrintStream utf8(FileDescriptor descriptor) {
        return new PrintStream(new FileOutputStream(descriptor), true, StandardCharsets.UTF_8);
    }

    /** The JDK tells only whether input and output both are terminals; Linux tells it of each. */
    @SuppressWarnings("SystemConsoleNull") // from JDK 25 there is again no console without a terminal
    private static boolean isTerminal(int descriptor) {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
        } catch (IOException _) {
            Console console = System.console();
            return console != null && console.isTerminal();
        }
    }
}
