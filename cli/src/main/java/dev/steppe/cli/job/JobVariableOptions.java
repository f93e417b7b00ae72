package dev.steppe.cli.job;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how a job file is read. */
public final class JobVariableOptions {
    /** A {@code -var} argument or, if the name is empty, a {@code -var-file} argument. */
    private record VariableArgument(String name, String value) {}

    @Option(names = "-hcl1", description = "Treat strings as plain text, as HCL1 did.")
    private boolean hcl1;

    private final StringJoiner files = new StringJoiner("\n");
    private final List<VariableArgument> assignments = new ArrayList<>();

    // picocli calls these for each occurrence, which is the only way to learn the order of the two options.
    @Option(names = "-var", paramLabel = "<name=value>", description = "Set a variable. Repeatable; the last counts.")
    void addVariable(List<String> values) {
        if (!values.isEmpty()) {
            String[] parts = values.getLast().split("=", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw new CommandFailedException("-var takes name=value, but got " + Problems.quote(values.getLast()));
            }
            assignments.add(new VariableArgument(parts[0], parts[1]));
        }
    }

    @Option(names = "-var-file", paramLabel = "<file>", description = "Set variables from HCL or JSON. Repeatable.")
    void addVariableFile(List<Path> values) {
        if (!values.isEmpty()) {
            assignments.add(new VariableArgument("", values.getLast().toString()));
        }
    }

    /** Reads the variable files. If {@code strict}, a job must declare all that they set. */
    public ParseOptions parseOptions(Terminal terminal, boolean strict) {
        return parseOptions(terminal, strict, null);
    }

    /** With {@code onUse}, a job need not declare a {@code -var}, and each one that it does declare is passed there. */
    ParseOptions parseOptions(Terminal terminal, boolean strict, @Nullable Consumer<String> onUse) {
        ParseOptions options = ParseOptions.DEFAULT
                .withFileAccess(Path.of(""))
                .withHcl1(hcl1)
                .withEnvironment(terminal.environment())
                .withMisspellingListener(mistake -> terminal.err().println("Warning: " + mistake));
        for (VariableArgument it : assignments) {
            if (it.name().isEmpty()) {
                String contents = JobFile.text(Path.of(it.value()));
                options = options.withVariableFile(it.value(), contents, strict);
                files.add(contents);
            } else if (onUse != null) {
                options = options.withSharedVariable(it.name(), it.value(), () -> onUse.accept(it.name()));
            } else {
                options = options.withVariable(it.name(), it.value());
            }
        }
        return options;
    }

    /** The values of {@code -var}. */
    public Map<String, String> flags() {
        Map<String, String> flags = new LinkedHashMap<>();
        assignments.stream().filter(it -> !it.name().isEmpty()).forEach(it -> flags.put(it.name(), it.value()));
        return flags;
    }

    boolean isVariableFile(Path file) {
        return assignments.stream()
                .anyMatch(it -> it.name().isEmpty()
                        && Path.of(it.value())
                                .toAbsolutePath()
                                .normalize()
                                .equals(file.toAbsolutePath().normalize()));
    }

    /** Whether any option was given. */
    public boolean isUsed() {
        return hcl1 || !assignments.isEmpty();
    }

    /** The text of the variable files that {@link #parseOptions} has read. */
    String files() {
        return files.toString();
    }

    boolean hcl1() {
        return hcl1;
    }
}
