package dev.steppe.jobspec;

import static dev.steppe.jobspec.internal.mapping.Form.TEXT;
import static dev.steppe.jobspec.internal.mapping.Form.WHOLE;

import dev.steppe.jobspec.internal.eval.Evaluator;
import dev.steppe.jobspec.internal.eval.Scope;
import dev.steppe.jobspec.internal.mapping.Decoder;
import dev.steppe.jobspec.internal.mapping.Stanza;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.Source;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Dialect;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.JsonValues;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Reads the specification of a stored variable: its path and items. This is not a job's {@code -var-file}. */
public final class VariableFile {
    private static final Stanza VARIABLE = Stanza.stanza()
            .optional(TEXT, "path", "namespace")
            .optional(WHOLE, "create_index", "modify_index", "create_time", "modify_time")
            .dictionary(TEXT, "items");

    private VariableFile() {}

    /**
     * Takes HCL or the API's JSON, and returns the API's JSON.
     *
     * @throws JobFileException if the text has a mistake or is beyond the limits
     */
    public static ObjectNode parse(String name, String text) {
        try {
            Source source = new Source(name, text);
            if (source.looksLikeJson()) {
                return (ObjectNode) JsonValues.toTree(JsonValues.decode(source.text()));
            }
            Body.Block file = new Body.Block(
                    new Span(source, 0, 0), "variable", List.of(), HclParser.parseFile(source, Dialect.HCL2));
            return Decoder.decode(file, VARIABLE, Scope.EMPTY, new Evaluator(null));
        } catch (HclError e) {
            throw new JobFileException(e.getMessage());
        }
    }
}
