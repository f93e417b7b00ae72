package dev.steppe.gotemplate;

import org.jspecify.annotations.Nullable;

/** A parsed template. It can be rendered any number of times. */
public final class GoTemplate {
    private final TemplateParser.Parsed parsed;
    private final FunctionRegistry functions;

    private GoTemplate(TemplateParser.Parsed parsed, FunctionRegistry functions) {
        this.parsed = parsed;
        this.functions = functions;
    }

    public static GoTemplate parse(
            String source, String leftDelimiter, String rightDelimiter, FunctionRegistry functions) {
        TemplateRenderBudget.requireLength(source.length());
        return new GoTemplate(
                TemplateParser.parse(TemplateLexer.tokens(source, leftDelimiter, rightDelimiter), functions),
                functions);
    }

    /** Renders with {@code data} as the dot: maps, lists, strings, booleans, longs and doubles. */
    public String renderWith(@Nullable Object data) {
        return new TemplateInterpreter(parsed.definitions(), functions, false).render(parsed.body(), data);
    }

    public String render(boolean failOnMissingKey) {
        return new TemplateInterpreter(parsed.definitions(), functions, failOnMissingKey).render(parsed.body(), null);
    }
}
