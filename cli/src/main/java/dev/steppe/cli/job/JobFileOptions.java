package dev.steppe.cli.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A job file with its variables, as the command line names them. */
final class JobFileOptions {
    private static final String STANDARD_INPUT = "-";
    /** The cluster keeps no larger source, so there is no point in sending one. */
    private static final int MAX_SOURCE_LENGTH = 1_000_000;

    /** A {@code -var} argument or, if the name is empty, a {@code -var-file} argument. */
    private record VariableArgument(String name, String value) {}

    /** The job, and the text that it came from. */
    record LoadedJob(ObjectNode job, ObjectNode submission) {
        /** Keys of a JSON job may be in any letter case. */
        JsonNode field(String name) {
            return job.propertyStream()
                    .filter(entry -> entry.getKey().equalsIgnoreCase(name))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElse(job.missingNode());
        }

        String id() {
            return field("ID").asString("");
        }

        /** A namespace or region in the file outranks the one on the command line. */
        ApiPath route(String pattern, String... names) {
            String region = field("Region").asString("");
            return ApiPath.of(pattern, names)
                    .with("namespace", field("Namespace").asString(""))
                    .with("region", region.equals("global") ? "" : region);
        }

        ObjectNode request() {
            return Json.object().set("Job", job);
        }
    }

    @Parameters(paramLabel = "FILE", description = "A job in HCL or JSON, or - for standard input.")
    private Path file = Path.of(STANDARD_INPUT);

    @Option(names = "-hcl1", description = "Treat strings as plain text, as HCL1 did.")
    private boolean hcl1;

    @Option(names = "-hcl2-strict", description = "With =false, a variable file may set undeclared variables.")
    private @Nullable Boolean strict;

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

    LoadedJob load(Terminal terminal) throws IOException {
        boolean piped = file.toString().equals(STANDARD_INPUT);
        String name = piped ? "<stdin>" : file.toString();
        String text = piped ? JobFile.text(name, terminal.in()) : JobFile.text(file);
        ObjectNode submission = Json.object();
        ObjectNode flags = submission.putObject("VariableFlags");
        StringJoiner files = new StringJoiner("\n");
        ParseOptions options = ParseOptions.DEFAULT
                .withFileAccess(Path.of(""))
                .withHcl1(hcl1)
                .withEnvironment(terminal.environment())
                .withMisspellingListener(mistake -> terminal.err().println("Warning: " + mistake));
        for (VariableArgument it : assignments) {
            if (it.name().isEmpty()) {
                String contents = JobFile.text(Path.of(it.value()));
                options = options.withVariableFile(it.value(), contents, requireNonNullElse(strict, true));
                files.add(contents);
            } else {
                options = options.withVariable(it.name(), it.value());
                flags.put(it.name(), it.value());
            }
        }
        boolean json = text.stripLeading().startsWith("{");
        submission
                .put("Source", text)
                .put("Format", json ? "json" : hcl1 ? "hcl1" : "hcl2")
                .put("Variables", files.toString());
        boolean kept = text.length() + files.length() <= MAX_SOURCE_LENGTH;
        return new LoadedJob(JobFile.parse(name, text, options.withTemplateCheck()), kept ? submission : Json.object());
    }
}
