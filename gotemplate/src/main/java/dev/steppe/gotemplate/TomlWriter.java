package dev.steppe.gotemplate;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code toTOML}. Java's TOML libraries write dotted keys and single quotes, and the file should be what Go writes. */
final class TomlWriter {
    private final BoundedStringBuilder out = new BoundedStringBuilder();

    private TomlWriter() {}

    static String write(FunctionArguments args) {
        TomlWriter writer = new TomlWriter();
        writer.table(args.map(0), "", 0);
        return writer.out.toString().strip();
    }

    /** Plain values come first, since a table's heading would otherwise claim them. */
    private void table(Map<String, ?> table, String path, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        table.forEach((key, value) -> {
            if (value != null && tablesIn(value).isEmpty()) {
                out.add("  ".repeat(depth) + key(key) + " = ");
                inline(value, depth);
                out.add("\n");
            }
        });
        table.forEach((key, value) -> {
            boolean many = value instanceof List;
            for (Map<String, ?> nested : tablesIn(value)) {
                out.add(many || depth == 0 ? "\n" : "");
                out.add("  ".repeat(depth) + (many ? "[[%s]]\n" : "[%s]\n").formatted(path + key(key)));
                table(nested, path + key(key) + ".", depth + 1);
            }
        });
    }

    /** A map itself, or the items of a list that holds only maps. */
    private static List<Map<String, ?>> tablesIn(@Nullable Object value) {
        List<Map<String, ?>> tables = new ArrayList<>();
        for (Object item : value instanceof List<?> list ? list : Collections.singletonList(value)) {
            Map<String, ?> table = fieldsOf(item);
            if (table == null) {
                return List.of();
            }
            tables.add(table);
        }
        return tables;
    }

    private static @Nullable Map<String, ?> fieldsOf(@Nullable Object value) {
        return TemplateValueOperations.scalar(value) instanceof TemplateStruct struct
                ? struct.fields()
                : TemplateValueOperations.asMap(value);
    }

    private void inline(@Nullable Object value, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        Map<String, ?> map = fieldsOf(value);
        switch (map == null ? TemplateValueOperations.scalar(value) : map) {
            case null -> throw new TemplateException("toTOML: TOML has no way to write a missing value in a list");
            case Map<?, ?> table -> inlineEach("{", table.entrySet(), "}", depth);
            case List<?> list -> inlineEach("[", list, "]", depth);
            case Map.Entry<?, ?> entry -> {
                out.add(key(String.valueOf(entry.getKey())) + " = ");
                inline(entry.getValue(), depth);
            }
            case Double number -> {
                String digits = GoValuePrinter.decimal(number, Integer.MIN_VALUE, Integer.MAX_VALUE);
                out.add(digits.matches("-?\\d+") ? digits + ".0" : digits.toLowerCase(Locale.ROOT));
            }
            case Object other -> out.add(JsonCodec.json(other, false, false));
        }
    }

    private void inlineEach(String open, Collection<?> items, String close, int depth) {
        String separator = "";
        out.add(open);
        for (Object item : items) {
            out.add(separator);
            inline(item, depth + 1);
            separator = ", ";
        }
        out.add(close);
    }

    private static String key(String name) {
        return name.matches("[\\w-]+") ? name : JsonCodec.json(name, false, false);
    }
}
