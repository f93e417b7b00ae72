package dev.steppe.gotemplate;

import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints values as Go's {@code %v} does. */
public final class GoValuePrinter {
    private GoValuePrinter() {}

    public static String print(@Nullable Object value) {
        if (value instanceof String text) {
            return text;
        }
        BoundedStringBuilder out = new BoundedStringBuilder();
        print(value, out, 0);
        return out.toString();
    }

    /** Go's {@code Sprint}: a space goes between two values when neither is a string, or always for a line. */
    static String printAll(List<@Nullable Object> values, boolean asLine) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        for (int i = 0; i < values.size(); i++) {
            if (i > 0 && (asLine || !(values.get(i - 1) instanceof String || values.get(i) instanceof String))) {
                out.add(" ");
            }
            print(values.get(i), out, 0);
        }
        out.add(asLine ? "\n" : "");
        return out.toString();
    }

    /**
     * The shortest digits that parse back to the value. An exponent below {@code min}, or from {@code max} up, gives
     * scientific notation.
     */
    static String decimal(double value, int min, int max) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
        }
        BigDecimal exact = BigDecimal.valueOf(value).stripTrailingZeros();
        int exponent = exact.precision() - exact.scale() - 1;
        if (exponent >= min && exponent < max) {
            return exact.toPlainString();
        }
        return String.format(
                Locale.ROOT, "%se%+03d", exact.movePointLeft(exponent).toPlainString(), exponent);
    }

    public static void print(@Nullable Object value, BoundedStringBuilder out, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        Map<String, ?> map = TemplateValueOperations.asMap(value);
        if (map != null) {
            printEach("map[", map.entrySet(), "]", out, depth);
            return;
        }
        switch (TemplateValueOperations.scalar(value)) {
            case null -> out.add("<nil>");
            case Double number -> out.add(decimal(number, -4, 6));
            case List<?> list -> printEach("[", list, "]", out, depth);
            case TemplateStruct struct -> printEach("{", struct.fields().values(), "}", out, depth);
            case Map.Entry<?, ?> entry -> {
                out.add(entry.getKey() + ":");
                print(entry.getValue(), out, depth);
            }
            case Object other -> out.add(other.toString());
        }
    }

    private static void printEach(String open, Collection<?> items, String close, BoundedStringBuilder out, int depth) {
        out.add(open);
        String separator = "";
        for (Object item : items) {
            out.add(separator);
            print(item, out, depth + 1);
            separator = " ";
        }
        out.add(close);
    }
}
