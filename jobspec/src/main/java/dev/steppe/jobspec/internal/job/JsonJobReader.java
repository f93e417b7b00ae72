package dev.steppe.jobspec.internal.job;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A job file in the API's JSON, with or without the wrapper that a request to register it has. */
public final class JsonJobReader {
    private JsonJobReader() {}

    /** Returns nothing for a file in HCL's JSON syntax, whose "job" holds a label and no fields. */
    public static Optional<ObjectNode> read(SourceText source) {
        JsonNode root = tree(source);
        JsonNode labelled = root.path("job");
        if (labelled.isContainer()
                && !labelled.isEmpty()
                && labelled.valueStream().allMatch(JsonNode::isContainer)) {
            return Optional.empty();
        }
        JsonNode job = root.propertyStream()
                .filter(entry -> entry.getKey().equalsIgnoreCase("Job"))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(root);
        if (job instanceof ObjectNode object) {
            return Optional.of(object);
        }
        throw HclError.of(source.name() + ": \"Job\" must be an object");
    }

    /**
     * JSON keys may be in any letter case, so the defaults are filled in by reading the job into the model, which must
     * accept it.
     */
    public static ObjectNode canonical(ObjectNode json) {
        Problems problems = new Problems();
        Job job = JobReader.readForAnyDriver(json, problems);
        if (!problems.errors().isEmpty()) {
            throw HclError.of(problems.errorText());
        }
        return Json.MAPPER.valueToTree(job);
    }

    /** The line of the value at a path of keys and positions in the job, or else of the nearest value around it. */
    public static int lineOf(SourceText source, List<Object> path) {
        String wanted = path.stream()
                .map(step -> "/" + step)
                .collect(Collectors.joining("", "", "/"))
                .toLowerCase(Locale.ROOT);
        int line = 0;
        int matched = -1;
        try (JsonParser parser = Json.MAPPER.createParser(source.text())) {
            while (parser.nextToken() != null) {
                String here = (parser.streamReadContext().pathAsPointer() + "/").toLowerCase(Locale.ROOT);
                here = here.startsWith("/job/") ? here.substring("/job".length()) : here;
                if (here.length() > matched && wanted.startsWith(here)) {
                    matched = here.length();
                    line = parser.currentTokenLocation().getLineNr();
                }
            }
        }
        return line;
    }

    private static JsonNode tree(SourceText source) {
        try {
            return Json.MAPPER.readTree(source.text());
        } catch (JacksonException e) {
            TokenStreamLocation location = e.getLocation();
            int at = location == null
                    ? 0
                    : Math.clamp(location.getCharOffset(), 0, source.text().length());
            String message = Json.refusal(e).getMessage().replaceFirst(" at line \\d+, column \\d+", "");
            throw HclError.of(new SourceSpan(source, at, at), message);
        }
    }
}
