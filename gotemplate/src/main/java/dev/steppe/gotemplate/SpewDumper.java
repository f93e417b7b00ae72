package dev.steppe.gotemplate;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code spew_sdump}: a value over several lines with the type of each part, for finding out what a function returns. */
final class SpewDumper {
    private SpewDumper() {}

    static String dump(FunctionArguments args) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        for (Object value : args.from(0)) {
            dump(value, out, 0);
            out.add("\n");
        }
        return out.toString();
    }

    private static void dump(@Nullable Object given, BoundedStringBuilder out, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        Object value = TemplateValueOperations.scalar(given);
        if (value instanceof Map.Entry<?, ?> entry) {
            dump(entry.getKey(), out, depth);
            out.add(": ");
            dump(entry.getValue(), out, depth);
            return;
        }
        out.add("(" + TemplateValueOperations.goTypeOf(value) + ") ");
        Map<String, ?> map =
                value instanceof TemplateStruct struct ? struct.fields() : TemplateValueOperations.asMap(value);
        Collection<?> items = map != null ? map.entrySet() : value instanceof List<?> list ? list : null;
        if (items == null) {
            out.add(
                    value instanceof String text
                            ? "(len=" + LosslessUtf8Codec.encode(text).length + ") " + GoLiterals.quote(text)
                            : GoValuePrinter.print(value));
            return;
        }
        out.add("(len=" + items.size() + ") {");
        String separator = "\n";
        for (Object item : items) {
            out.add(separator + " ".repeat(depth + 1));
            dump(item, out, depth + 1);
            separator = ",\n";
        }
        out.add("\n" + " ".repeat(depth) + "}");
    }
}
