package dev.steppe.cli.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A job file with its variables, as the command line names them. */
final class JobFileOptions {
    private static final String STANDARD_INPUT = "-";
    /** The cluster keeps no larger source, so there is no point in sending one. */
    private static final int MAX_SOURCE_LENGTH = 1_000_000;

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

    @Mixin
    private JobVariableOptions variables = new JobVariableOptions();

    @Option(names = "-hcl2-strict", description = "With =false, a variable file may set undeclared variables.")
    private @Nullable Boolean strict;

    LoadedJob load(Terminal terminal) throws IOException {
        boolean piped = file.toString().equals(STANDARD_INPUT);
        String name = piped ? "<stdin>" : file.toString();
        String text = piped ? JobFile.text(name, terminal.in()) : JobFile.text(file);
        ObjectNode submission = Json.object();
        variables.flags().forEach(submission.putObject("VariableFlags")::put);
        ParseOptions options = variables.parseOptions(terminal, requireNonNullElse(strict, true));
        String files = variables.files();
        boolean json = text.stripLeading().startsWith("{");
        submission
                .put("Source", text)
                .put("Format", json ? "json" : variables.hcl1() ? "hcl1" : "hcl2")
                .put("Variables", files);
        boolean kept = text.length() + files.length() <= MAX_SOURCE_LENGTH;
        return new LoadedJob(JobFile.parse(name, text, options.withTemplateCheck()), kept ? submission : Json.object());
    }
}
