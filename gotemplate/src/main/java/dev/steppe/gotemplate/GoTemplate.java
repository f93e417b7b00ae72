package dev.steppe.gotemplate;

import java.util.List;
import java.util.Set;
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
        return new GoTemplate(
                syntaxOf(source, leftDelimiter, rightDelimiter, functions.names(), functions.host()), functions);
    }

    /** Throws as {@link #parse} would if those were the functions, and loads none of them. */
    public static void check(
            String source,
            String leftDelimiter,
            String rightDelimiter,
            Set<String> functionNames,
            TemplateLimitsAndHints host) {
        syntaxOf(source, leftDelimiter, rightDelimiter, functionNames, host);
    }

    /** Like {@link #check}, and tells {@code visitor} of every call that the template could make. */
    public static void findCalls(
            String source,
            String leftDelimiter,
            String rightDelimiter,
            Set<String> functionNames,
            TemplateLimitsAndHints host,
            TemplateCallFinder.Visitor visitor) {
        TemplateParser.Parsed parsed = syntaxOf(source, leftDelimiter, rightDelimiter, functionNames, host);
        new TemplateCallFinder(visitor).visit(parsed.body());
        parsed.definitions().values().forEach(body -> new TemplateCallFinder(visitor).visit(body));
    }

    private static TemplateParser.Parsed syntaxOf(
            String source,
            String leftDelimiter,
            String rightDelimiter,
            Set<String> functionNames,
            TemplateLimitsAndHints host) {
        TemplateRenderBudget.requireLength(source.length());
        List<TemplateToken> tokens = TemplateLexer.tokens(
                source,
                leftDelimiter.isEmpty() ? "{{" : leftDelimiter,
                rightDelimiter.isEmpty() ? "}}" : rightDelimiter);
        return TemplateParser.parse(tokens, name -> {
            if (!functionNames.contains(name)) {
                throw new TemplateException(host.whyUnsupported(name)
                        .orElseGet(() -> "function " + TemplateException.quote(name) + " not defined"
                                + host.didYouMean(name, functionNames)));
            }
        });
    }

    /** Renders with {@code data} as the dot: maps, lists, strings, booleans, longs and doubles. */
    public String renderWith(@Nullable Object data) {
        return render(false, new TemplateRenderBudget(), data);
    }

    public String render(boolean failOnMissingKey) {
        return render(failOnMissingKey, new TemplateRenderBudget(), null);
    }

    String render(boolean failOnMissingKey, TemplateRenderBudget budget, @Nullable Object dot) {
        return new TemplateInterpreter(parsed.definitions(), functions, failOnMissingKey, budget)
                .render(parsed.body(), dot);
    }
}
