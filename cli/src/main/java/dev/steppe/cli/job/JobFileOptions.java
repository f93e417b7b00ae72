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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads job files with the variables that the command line names. */
final class JobFileOptions {
    static final String FILE_HELP = "A job in HCL or JSON, or - for standard input.";
    private static final String STANDARD_INPUT = "-";
    /** The cluster keeps no larger source, so there is no point in sending one. */
    private static final int MAX_SOURCE_LENGTH = 1_000_000;

    /** The job, and the text that it came from. */
    record LoadedJob(String file, ObjectNode job, ObjectNode submission) {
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

    @Mixin
    private JobVariableOptions variables = new JobVariableOptions();

    @Option(names = "-hcl2-strict", description = "With =false, a variable file may set undeclared variables.")
    private @Nullable Boolean strict;

    LoadedJob load(Terminal terminal, Path file) throws IOException {
        return load(terminal, file, variables.parseOptions(terminal, requireNonNullElse(strict, true)));
    }

    /** Loads each file, and each job file of a directory. A {@code -var} must be declared by at least one of them. */
    List<LoadedJob> loadAll(Terminal terminal, List<Path> paths) throws IOException {
        Set<Path> files = new LinkedHashSet<>();
        for (Path path : paths) {
            files.addAll(Files.isDirectory(path) ? jobFilesIn(path) : List.of(path));
        }
        if (files.size() == 1) {
            return List.of(load(terminal, files.iterator().next()));
        }
        Set<String> declared = new HashSet<>();
        Set<String> unused = new TreeSet<>(variables.flags().keySet());
        ParseOptions options = variables.parseOptions(terminal, requireNonNullElse(strict, false), declared::add);
        List<LoadedJob> jobs = new ArrayList<>();
        for (Path file : files) {
            declared.clear();
            LoadedJob job = load(terminal, file, options);
            // The source is kept with the job, so it must not show values that were meant for another.
            if (job.submission().path("VariableFlags") instanceof ObjectNode flags) {
                flags.retain(declared);
            }
            unused.removeAll(declared);
            jobs.add(job);
        }
        if (!unused.isEmpty()) {
            throw new CommandFailedException(
                    "none of the jobs declares the variable " + Problems.quote(String.join(", ", unused)));
        }
        return jobs;
    }

    private List<Path> jobFilesIn(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            List<Path> files = entries.filter(
                            it -> it.getFileName().toString().matches("(?i)[^.].*\\.(nomad|hcl|json)"))
                    .filter(it -> !Files.isDirectory(it) && !variables.isVariableFile(it))
                    .sorted()
                    .toList();
            if (files.isEmpty()) {
                throw new CommandFailedException(
                        "the directory " + directory + " has no file that ends in .nomad, .hcl or .json");
            }
            return files;
        }
    }

    private LoadedJob load(Terminal terminal, Path file, ParseOptions options) throws IOException {
        boolean piped = file.toString().equals(STANDARD_INPUT);
        String name = piped ? "<stdin>" : file.toString();
        String text = piped ? JobFile.text(name, terminal.in()) : JobFile.text(file);
        ObjectNode submission = Json.object();
        variables.flags().forEach(submission.putObject("VariableFlags")::put);
        String files = variables.files();
        boolean json = text.stripLeading().startsWith("{");
        submission
                .put("Source", text)
                .put("Format", json ? "json" : variables.hcl1() ? "hcl1" : "hcl2")
                .put("Variables", files);
        boolean kept = text.length() + files.length() <= MAX_SOURCE_LENGTH;
        return new LoadedJob(
                name, JobFile.parse(name, text, options.withTemplateCheck()), kept ? submission : Json.object());
    }
}
