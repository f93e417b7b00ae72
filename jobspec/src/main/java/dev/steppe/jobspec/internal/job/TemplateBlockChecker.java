package dev.steppe.jobspec.internal.job;

import dev.steppe.gotemplate.TemplateException;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.model.protocol.TemplateDialect;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds a mistake in a {@code template} block's text, and places it in the job file. */
public final class TemplateBlockChecker {
    private TemplateBlockChecker() {}

    static void check(HclBody.Block block, ObjectNode json) {
        findMistake(block, json).ifPresent(mistake -> {
            throw mistake;
        });
    }

    public static Optional<HclError> findMistake(HclBody.Block block, JsonNode json) {
        String text = json.path("EmbeddedTmpl").stringValue("");
        return TemplateDialect.findMistake(
                        text,
                        json.path("LeftDelim").stringValue(""),
                        json.path("RightDelim").stringValue(""))
                .map(mistake -> {
                    SourceSpan data = block.body().items().stream()
                            .filter(item -> item.name().equals("data"))
                            .map(item -> item instanceof HclBody.Attribute given
                                    ? given.value().span()
                                    : item.span())
                            .findFirst()
                            .orElse(block.span());
                    return locate(mistake, text, data);
                });
    }

    /** A heredoc has the template's own lines between its markers, unless an interpolation added or removed some. */
    private static HclError locate(TemplateException mistake, String text, SourceSpan data) {
        String[] lines = data.text().split("\n", -1);
        boolean lineForLine = data.text().startsWith("<<") && lines.length == text.split("\n", -1).length + 1;
        if (!lineForLine || mistake.line() == 0) {
            return HclError.of(data, "in this template, " + mistake.getMessage());
        }
        int lineStart = data.start()
                + Stream.of(lines)
                        .limit(mistake.line())
                        .mapToInt(line -> line.length() + 1)
                        .sum();
        String line = lines[mistake.line()];
        int end = lineStart + line.length();
        return HclError.of(
                new SourceSpan(data.source(), end - line.stripLeading().length(), end),
                "in this template, " + mistake.reason());
    }
}
