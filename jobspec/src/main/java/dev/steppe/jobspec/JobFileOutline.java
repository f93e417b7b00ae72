package dev.steppe.jobspec;

import dev.steppe.jobspec.internal.eval.VariableInput;
import dev.steppe.jobspec.internal.job.JsonJobReader;
import dev.steppe.jobspec.internal.job.TemplateBlockChecker;
import dev.steppe.jobspec.internal.mapping.SourceMap;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A job file that is read in order to report on it. Its mistakes are listed and not thrown, each part of the job has a line,
 * and a variable without a value gets a made-up one. Values for variables that it does not declare are passed over.
 */
public final class JobFileOutline {
    /** A mistake that ends the reading. Its line is 0 if it has none in this file.
     *
     * @param elsewhere the same mistake at its line in a variable file, if that is where it is
     */
    public record Mistake(
            int line, String message, @Nullable Mistake elsewhere) {}

    private final SourceMap map = new SourceMap();
    private final VariableInput.StandIns variables;
    private final List<Mistake> mistakes = new ArrayList<>();
    private @Nullable SourceText source;
    private @Nullable ObjectNode job;

    private JobFileOutline(String standIn) {
        variables = new VariableInput.StandIns(standIn, new HashSet<>(), new LinkedHashMap<>());
    }

    /** @param standIn the text of each string variable that has no value */
    public static JobFileOutline read(String name, String text, ParseOptions options, String standIn) {
        JobFileOutline outline = new JobFileOutline(standIn);
        try {
            outline.source = new SourceText(name, text);
            outline.job = JobFile.read(outline.source, options.withStandIns(outline.variables), outline.map);
        } catch (HclError e) {
            e.parts()
                    .forEach(part -> outline.mistakes.add(part.span()
                            .filter(span -> span.source().name().equals(name))
                            .map(span -> new Mistake(span.line(), part.reason(), null))
                            .orElseGet(() -> new Mistake(
                                    0,
                                    part.getMessage(),
                                    part.span()
                                            .map(span -> new Mistake(span.line(), part.reason(), null))
                                            .orElse(null)))));
        }
        return outline;
    }

    /** The API's JSON, unless there are mistakes. */
    public Optional<ObjectNode> job() {
        return Optional.ofNullable(job);
    }

    public List<Mistake> mistakes() {
        return List.copyOf(mistakes);
    }

    public Set<String> declaredVariables() {
        return Set.copyOf(variables.declared());
    }

    /** The variables that got a made-up value, each with the line of its declaration. */
    public Map<String, Integer> unsetVariables() {
        Map<String, Integer> lines = new LinkedHashMap<>();
        variables.unset().forEach((name, span) -> lines.put(name, span.line()));
        return lines;
    }

    /**
     * The line of the value at a path of keys and positions in the job, or else of the nearest block around it. It is 0 if there
     * is no job.
     */
    public int lineOf(List<Object> path) {
        if (job == null || source == null) {
            return 0;
        }
        if (map.blockOf(job).isEmpty()) {
            return JsonJobReader.lineOf(source, path);
        }
        ObjectNode root = job;
        return mistakeInTemplate(root, path)
                .or(() -> map.find(root, asWritten(root, path)))
                .map(SourceSpan::line)
                .orElse(0);
    }

    private Optional<SourceSpan> mistakeInTemplate(JsonNode root, List<Object> path) {
        if (path.isEmpty() || !path.getLast().equals("EmbeddedTmpl")) {
            return Optional.empty();
        }
        JsonNode template = at(root, path.subList(0, path.size() - 1));
        return map.blockOf(template)
                .flatMap(block -> TemplateBlockChecker.findMistake(block, template))
                .flatMap(HclError::span);
    }

    /** A task takes from its group, and a group from its job, the arguments of a block such as {@code update} that it lacks. */
    private static List<Object> asWritten(JsonNode root, List<Object> path) {
        int block = path.size() - 2;
        if (block < 2 || !(path.get(block) instanceof String) || !(path.getLast() instanceof String)) {
            return path;
        }
        for (int owner = block; owner >= 0; owner -= 2) {
            List<Object> inherited = new ArrayList<>(path.subList(0, owner));
            inherited.addAll(path.subList(block, path.size()));
            if (!at(root, inherited).isMissingNode()) {
                return inherited;
            }
        }
        return path;
    }

    private static JsonNode at(JsonNode root, List<Object> path) {
        JsonNode node = root;
        for (Object step : path) {
            node = SourceMap.child(node, step);
        }
        return node;
    }
}
