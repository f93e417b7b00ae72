package dev.steppe.gotemplate;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** JSON, laid out as Go's encoder does it, so that a rendered file is the same byte for byte. */
public final class JsonCodec {
    private final boolean pretty;
    private final boolean escapesHtml;
    private final BoundedStringBuilder out = new BoundedStringBuilder();

    private JsonCodec(boolean pretty, boolean escapesHtml) {
        this.pretty = pretty;
        this.escapesHtml = escapesHtml;
    }

    static String json(@Nullable Object value, boolean pretty, boolean escapesHtml) {
        JsonCodec writer = new JsonCodec(pretty, escapesHtml);
        writer.write(value, 0);
        return writer.out.toString();
    }

    /** The value in plain maps and lists. Going through JSON bounds its size, and leaves no part of it shared. */
    static @Nullable Object plain(FunctionArguments args) {
        return JsonMapper.shared().treeToValue(parse(args, json(args.get(0), false, false)), Object.class);
    }

    static @Nullable Object parseJson(FunctionArguments args) {
        return args.text(0).isEmpty() ? new TreeMap<>() : fromJson(parse(args, args.text(0)), args.budget());
    }

    /** Gives null for text that is not JSON. */
    public static @Nullable Object parseJsonLeniently(FunctionArguments args) {
        return args.host()
                .parseJson(args.text(0))
                .map(node -> fromJson(node, args.budget()))
                .orElse(null);
    }

    private static JsonNode parse(FunctionArguments args, String json) {
        // The parser's own message would quote the text.
        return args.host()
                .parseJson(json)
                .orElseThrow(
                        () -> new TemplateException("the JSON is malformed, or beyond the limits on depth and size"));
    }

    private static @Nullable Object fromJson(JsonNode node, TemplateRenderBudget budget) {
        budget.charge(200);
        if (node.isObject()) {
            Map<String, @Nullable Object> map = new TreeMap<>();
            node.properties().forEach(entry -> map.put(entry.getKey(), fromJson(entry.getValue(), budget)));
            return map;
        }
        if (node.isArray()) {
            List<@Nullable Object> list = new ArrayList<>();
            node.forEach(item -> list.add(fromJson(item, budget)));
            return list;
        }
        if (node.isNumber()) {
            return node.numberValue().doubleValue();
        }
        return node.isBoolean() ? node.booleanValue() : node.stringValue(null);
    }

    private void write(@Nullable Object given, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        Object value = GoTime.of(given).<Object>map(GoTime::toJson).orElse(TemplateValueOperations.scalar(given));
        Map<String, ?> map =
                value instanceof TemplateStruct struct ? struct.fields() : TemplateValueOperations.asMap(value);
        if (map != null) {
            writeEach("{", map.entrySet(), "}", depth);
            return;
        }
        switch (value) {
            case String text -> writeString(text);
            case Double number -> out.add(GoValuePrinter.decimal(number, -6, 21));
            case List<?> list -> writeEach("[", list, "]", depth);
            case Map.Entry<?, ?> entry -> {
                writeString(String.valueOf(entry.getKey()));
                out.add(pretty ? ": " : ":");
                write(entry.getValue(), depth);
            }
            case null, default -> out.add(String.valueOf(value));
        }
    }

    private void writeEach(String open, Collection<?> items, String close, int depth) {
        out.add(open);
        String separator = "";
        for (Object item : items) {
            out.add(separator);
            newLine(depth + 1);
            write(item, depth + 1);
            separator = ",";
        }
        if (!items.isEmpty()) {
            newLine(depth);
        }
        out.add(close);
    }

    private void newLine(int depth) {
        if (pretty) {
            out.add("\n");
            out.repeat("  ", depth);
        }
    }

    private void writeString(String text) {
        StringBuilder escaped = new StringBuilder();
        JsonStringEncoder.getInstance().quoteAsString(text, escaped);
        out.add("\"");
        escaped.chars()
                .forEach(letter -> out.add(
                        escapesHtml && "<>&".indexOf(letter) >= 0
                                ? "\\u00" + Integer.toHexString(letter)
                                : Character.toString(letter)));
        out.add("\"");
    }
}
