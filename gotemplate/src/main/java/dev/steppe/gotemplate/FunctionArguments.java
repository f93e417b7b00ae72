package dev.steppe.gotemplate;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The arguments of one call. Errors name types and never values, since a value may be a secret. */
public final class FunctionArguments {
    private final String function;
    private final List<@Nullable Object> values;
    private final TemplateInterpreter interpreter;

    FunctionArguments(String function, List<@Nullable Object> values, TemplateInterpreter interpreter) {
        this.function = function;
        this.values = values;
        this.interpreter = interpreter;
    }

    public int size() {
        return values.size();
    }

    public @Nullable Object get(int index) {
        return values.get(index);
    }

    public String text(int index) {
        if (TemplateValueOperations.scalar(get(index)) instanceof String text) {
            return text;
        }
        throw typeError(index, "a string");
    }

    public long integer(int index) {
        if (get(index) instanceof Long number) {
            return number;
        }
        throw typeError(index, "an integer");
    }

    public List<?> list(int index) {
        if (get(index) instanceof List<?> list) {
            budget().chargeForValue(list);
            return list;
        }
        throw typeError(index, "a list");
    }

    /** A map to look things up in, at no charge for its size. A missing value is an empty one. */
    public Map<String, ?> lookupMap(int index) {
        Map<String, ?> map = get(index) == null ? Map.of() : TemplateValueOperations.asMap(get(index));
        if (map == null) {
            throw typeError(index, "a map");
        }
        return map;
    }

    /** A map that the function may change. */
    @SuppressWarnings("unchecked") // every map in a template has string keys
    public Map<String, @Nullable Object> mutableMap(int index) {
        if (get(index) instanceof TreeMap<?, ?> map) {
            return (Map<String, @Nullable Object>) map;
        }
        throw typeError(index, "a map that the template made");
    }

    /** Renders another template's text as a part of this rendering's work. */
    public String renderNested(GoTemplate template, @Nullable Object dot) {
        return template.render(false, budget(), dot);
    }

    public TemplateException error(String message) {
        return new TemplateException(function + ": " + message);
    }

    public Number number(int index) {
        if (get(index) instanceof Number number) {
            return number;
        }
        throw typeError(index, "a number");
    }

    /** A map to go through. */
    public Map<String, ?> map(int index) {
        Map<String, ?> map = lookupMap(index);
        budget().chargeForItems(map.size());
        return map;
    }

    /** An argument as {@code print} would show it, or nothing for a missing value. */
    public String printed(int index) {
        return get(index) == null ? "" : GoValuePrinter.print(get(index));
    }

    public List<@Nullable Object> from(int index) {
        return values.subList(index, values.size());
    }

    TemplateInterpreter interpreter() {
        return interpreter;
    }

    public TemplateLimitsAndHints host() {
        return interpreter.host();
    }

    public TemplateRenderBudget budget() {
        return interpreter.budget();
    }

    public TemplateException typeError(int index, String expected) {
        return error("argument %d must be %s, but is %s"
                .formatted(index + 1, expected, TemplateValueOperations.typeOf(get(index))));
    }
}
