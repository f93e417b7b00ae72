package dev.steppe.gotemplate;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Functions on strings. The subject comes last, so that it can be piped in. */
public final class TextFunctions {
    private static final int MAX_PIECES = 500_000;

    private TextFunctions() {}

    static void addTo(FunctionRegistry functions) {
        functions.add("toLower", 1, args -> args.text(0).toLowerCase(Locale.ROOT));
        functions.add("toUpper", 1, args -> args.text(0).toUpperCase(Locale.ROOT));
        functions.add("toTitle", 1, args -> title(args.text(0)));
        functions.add("trimSpace", 1, args -> args.text(0).strip());
        functions.add(
                "trimPrefix",
                2,
                args -> args.text(1)
                        .substring(
                                args.text(1).startsWith(args.text(0))
                                        ? args.text(0).length()
                                        : 0));
        functions.add("trimSuffix", 2, args -> withoutSuffix(args.text(1), args.text(0)));
        functions.add("replaceAll", 3, args -> join(args.text(1), split(args, args.text(0), args.text(2))));
        functions.add(
                "split",
                2,
                args -> args.text(1).isBlank()
                        ? List.of()
                        : split(args, args.text(0), args.text(1).strip()));
        functions.add("join", 2, args -> join(args.text(0), args.list(1)));
        functions.add("indent", 2, TextFunctions::indent);
        functions.add(
                "regexMatch",
                2,
                args -> GoRegexes.matcher(args, args.text(0), args.text(1)).find());
        functions.add(
                "regexReplaceAll", 3, args -> GoRegexes.replaceAll(args, args.text(0), args.text(1), args.text(2)));
        functions.add("trim", 2, TextFunctions::trim);
        functions.add("splitToMap", 3, TextFunctions::splitToMap);
    }

    private static String trim(FunctionArguments args) {
        chargeSearch(args, args.text(1), args.text(0));
        String text = args.text(1);
        int from = 0;
        int to = text.length();
        while (from < to && args.text(0).indexOf(text.codePointAt(from)) >= 0) {
            from = text.offsetByCodePoints(from, 1);
        }
        while (from < to && args.text(0).indexOf(text.codePointBefore(to)) >= 0) {
            to = text.offsetByCodePoints(to, -1);
        }
        return text.substring(from, to);
    }

    private static GoTypedMap splitToMap(FunctionArguments args) {
        Map<String, String> pairs = new HashMap<>();
        for (String item : args.text(2).isBlank()
                ? List.<String>of()
                : split(args, args.text(0), args.text(2).strip())) {
            args.budget().chargeStep();
            List<String> parts = split(args, args.text(1), item);
            if (parts.size() > 1) {
                pairs.put(parts.getFirst(), join(args.text(1), parts.subList(1, parts.size())));
            }
        }
        return GoTypedMap.ofStrings(pairs);
    }

    public static boolean contains(FunctionArguments args, String text, String part) {
        chargeSearch(args, text, part);
        return text.contains(part);
    }

    public static void chargeSearch(FunctionArguments args, String text, String part) {
        args.budget().charge((long) text.length() * part.length() / 16);
    }

    private static String withoutSuffix(String text, String suffix) {
        return text.endsWith(suffix) ? text.substring(0, text.length() - suffix.length()) : text;
    }

    private static String title(String text) {
        char[] letters = text.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (i == 0 || !(Character.isLetterOrDigit(letters[i - 1]) || letters[i - 1] == '_')) {
                letters[i] = Character.toTitleCase(letters[i]);
            }
        }
        return new String(letters);
    }

    public static List<String> split(FunctionArguments args, String separator, String text) {
        chargeSearch(args, text, separator);
        List<String> pieces = new ArrayList<>();
        int at = 0;
        for (int end = endOfPiece(text, separator, 0); end >= 0; end = endOfPiece(text, separator, at)) {
            if (pieces.size() == MAX_PIECES) {
                throw args.error("the text has more than " + MAX_PIECES + " pieces");
            }
            pieces.add(text.substring(at, end));
            at = end + separator.length();
        }
        pieces.add(text.substring(at));
        return pieces;
    }

    /**
     * The end of the piece that starts at {@code from}, or -1 for the last piece. With no separator, each character is
     * a piece.
     */
    private static int endOfPiece(String text, String separator, int from) {
        if (!separator.isEmpty() || text.isEmpty()) {
            return text.isEmpty() ? -1 : text.indexOf(separator, from);
        }
        int end = text.offsetByCodePoints(from, 1);
        return end < text.length() ? end : -1;
    }

    public static String join(String separator, List<?> items) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        for (int i = 0; i < items.size(); i++) {
            out.add(i == 0 ? "" : separator);
            out.add(GoValuePrinter.print(items.get(i)));
        }
        return out.toString();
    }

    private static String indent(FunctionArguments args) {
        if (args.integer(0) < 0) {
            throw args.error("the width cannot be negative");
        }
        BoundedStringBuilder out = new BoundedStringBuilder();
        String separator = "";
        for (String line : split(args, "\n", args.text(1))) {
            out.add(separator);
            out.repeat(" ", line.isEmpty() ? 0 : args.integer(0));
            out.add(line);
            separator = "\n";
        }
        return out.toString();
    }
}
