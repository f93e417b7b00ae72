package dev.steppe.cli.command;

import com.google.re2j.Pattern;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.TemplateLimitsAndHints;
import dev.steppe.model.Refusal;
import dev.steppe.model.Regexps;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.Json;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The Go template of {@code -t}. It is parsed before any request, so that a mistake in it changes nothing. */
public final class OutputTemplate {
    private final GoTemplate template;

    public OutputTemplate(String source) {
        try {
            template = GoTemplate.parse(source, "{{", "}}", FunctionRegistry.standard(new Hints()));
        } catch (TemplateException e) {
            throw new CommandFailedException("-t: " + e.getMessage());
        }
    }

    public String render(JsonNode result) {
        try {
            return template.renderWith(toValue(result));
        } catch (TemplateException e) {
            throw new CommandFailedException("-t: " + e.getMessage());
        }
    }

    /** Whole numbers stay whole, as they are in the structs that Nomad's command gives to a template. */
    private static @Nullable Object toValue(JsonNode json) {
        if (json.isObject()) {
            Map<String, @Nullable Object> map = new TreeMap<>();
            json.forEachEntry((key, value) -> map.put(key, toValue(value)));
            return map;
        } else if (json.isArray()) {
            List<@Nullable Object> list = new ArrayList<>();
            json.forEach(item -> list.add(toValue(item)));
            return list;
        } else if (json.isIntegralNumber() && json.canConvertToLong()) {
            return json.longValue();
        } else if (json.isNumber()) {
            return json.asDouble();
        } else if (json.isBoolean()) {
            return json.booleanValue();
        }
        return json.isNull() ? null : json.asString("");
    }

    private static final class Hints implements TemplateLimitsAndHints {
        @Override
        public Pattern compileRegex(String expression) {
            return Regexps.compile(expression);
        }

        @Override
        public Optional<JsonNode> parseJson(String text) {
            try {
                return Optional.of(Json.parse(text.getBytes(StandardCharsets.UTF_8)));
            } catch (Refusal _) {
                return Optional.empty();
            }
        }

        @Override
        public String didYouMean(String typed, Collection<String> known) {
            return Spelling.didYouMean(typed, known);
        }

        @Override
        public Optional<String> whyUnsupported(String function) {
            return Optional.empty();
        }
    }
}
